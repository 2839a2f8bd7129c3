/* A library of nothing. A wrapper is linked against it, and so comes to depend on its soname: see wrapper.h. */
typedef int Nothing;
