find_package(PNG REQUIRED GLOBAL)
pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET GLOBAL libturbojpeg)
# Where GNU libiconv is installed its header hides the C library's, and then the library is needed too.
find_library(ICONV_LIBRARY iconv)
kernelpad_engine_module(data HOT LIBRARIES PNG::PNG PkgConfig::turbojpeg $<$<BOOL:${ICONV_LIBRARY}>:${ICONV_LIBRARY}>)
