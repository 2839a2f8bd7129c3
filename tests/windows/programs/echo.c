/* Shows its arguments on standard output and its input on standard error, and exits with 42. */
#include "base/os.h"

int main(int count, char **arguments)
{
    arguments = os_start_program(arguments, &count);
    for (int i = 1; i < count; i++)
        puts(arguments[i]);
    for (int letter; (letter = getchar()) != EOF;)
        fputc(letter, stderr);
    return 42;
}
