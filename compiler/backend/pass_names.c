#include "backend/target.h"

const char *const backend_pass_names[] = {NULL};
