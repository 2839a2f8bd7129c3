/* Another maker's driver, which finds no GPU. */
__attribute__((visibility("default"))) int cuInit(void)
{
    return 100;
}
