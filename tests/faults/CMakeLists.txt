vkrefit_add_command_test(faults_apply ${PROJECT_SOURCE_DIR}/scripts/plant-faults --check)
