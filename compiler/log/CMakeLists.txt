file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(vkrefit_log STATIC ${sources})
target_link_libraries(vkrefit_log PUBLIC vkrefit_record json_c zlib)
