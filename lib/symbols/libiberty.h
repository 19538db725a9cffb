#pragma once

// Keeps libiberty from declaring a basename() that clashes with the C library's.
#define HAVE_DECL_BASENAME 1

// Debian has its headers in a folder, and Fedora does not.
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
