vkrefit_add_test(record record.c LIBRARIES vkrefit_record)
vkrefit_add_test(containers containers.c)
