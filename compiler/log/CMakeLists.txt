file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(vkrefit_log STATIC ${sources})
target_link_libraries(vkrefit_log PUBLIC vkrefit_compiler json_c zlib)

file(GLOB generator CONFIGURE_DEPENDS generate.cmake)
if(generator)
  include(${generator})
endif()
