# Names for the architecture that is built for: that of the layer's manifests, and Debian's.
math(EXPR VKREFIT_BITS "8 * ${CMAKE_SIZEOF_VOID_P}")
set(VKREFIT_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
if(VKREFIT_BITS EQUAL 32 AND VKREFIT_ARCHITECTURE MATCHES "^(x86_64|i.86)$")
  set(VKREFIT_ARCHITECTURE i686)
  set(VKREFIT_DEBIAN_ARCHITECTURE i386)
  # The x87 unit would round a folded double twice.
  add_compile_options(-msse2 -mfpmath=sse)
elseif(VKREFIT_ARCHITECTURE STREQUAL "x86_64")
  set(VKREFIT_DEBIAN_ARCHITECTURE amd64)
elseif(VKREFIT_ARCHITECTURE STREQUAL "aarch64")
  set(VKREFIT_DEBIAN_ARCHITECTURE arm64)
endif()
