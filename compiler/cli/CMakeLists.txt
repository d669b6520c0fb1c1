# The side of compiler/log that only the command needs: readers and reports.
file(GLOB report_sources CONFIGURE_DEPENDS ../log/read/*.c ../log/report/*.c)
file(GLOB page_parts CONFIGURE_DEPENDS ../log/report/page/*)
set(page ${CMAKE_CURRENT_BINARY_DIR}/report_page.inc)
add_custom_command(OUTPUT ${page} DEPENDS ${page_parts}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page} -P ${PROJECT_SOURCE_DIR}/compiler/log/report/page/embed.cmake)
add_library(vkrefit_reports STATIC ${report_sources} ${page})
target_include_directories(vkrefit_reports PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(vkrefit_reports PUBLIC vkrefit_log Threads::Threads)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(vkrefit ${sources})
set_target_properties(vkrefit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(vkrefit PRIVATE vkrefit_reports)

install(TARGETS vkrefit)
install(FILES ${PROJECT_SOURCE_DIR}/docs/vkrefit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
