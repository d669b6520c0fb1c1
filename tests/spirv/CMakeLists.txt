vkrefit_add_test(spirv main.c bad_input.c corpus.c ir.c modules.c pipeline.c round_trip.c specialization.c)

# Without a fuzzing build (docs/architecture.md) this is only compiled, so that it cannot rot.
add_library(fuzz_module_entry OBJECT fuzz_module.c)
target_link_libraries(fuzz_module_entry PUBLIC vkrefit_compiler)
if(VKREFIT_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_module)
  target_link_libraries(fuzz_module PRIVATE fuzz_module_entry)
  target_link_options(fuzz_module PRIVATE -fsanitize=fuzzer)
endif()
