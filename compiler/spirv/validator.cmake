# One object holds SPIRV-Tools, the C++ library and our two files that touch them, and shows only validate.c's
# functions. So the library needs no C++ runtime, clashes with no other copy of either, and can give them a heap of
# their own.
add_library(validator_sources OBJECT spirv/validate.c spirv/validator_runtime.c)
target_include_directories(validator_sources PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

set(shown spirv_validate spirv_validate_core vkrefit_validator_version vkrefit_disassemble_spirv)
list(TRANSFORM shown PREPEND --keep-global-symbol=)
set(wrapped __cxa_guard_acquire __cxa_guard_release __cxa_allocate_exception)
list(TRANSFORM wrapped PREPEND -Wl,--wrap=)
add_custom_command(OUTPUT validator.o
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -Wl,--force-group-allocation ${wrapped} -o validator_whole.o
          $<TARGET_OBJECTS:validator_sources> ${SPIRV_TOOLS_LIBRARY} -l:libstdc++.a -l:libgcc_eh.a
  # C++'s "unique" symbols can be hidden only once they are weak.
  COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=_Z* --weaken-symbol=spv* validator_whole.o
  COMMAND ${CMAKE_OBJCOPY} ${shown} validator_whole.o validator.o
  DEPENDS validator_sources $<TARGET_OBJECTS:validator_sources> ${SPIRV_TOOLS_LIBRARY}
  COMMAND_EXPAND_LISTS VERBATIM)
target_sources(vkrefit_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/validator.o)
