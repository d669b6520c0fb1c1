/* The inside of a VkrefitProgram, for the simulators. */
#pragma once

#include "backend/target.h"

const BackendJob *program_job(const VkrefitProgram *program);
