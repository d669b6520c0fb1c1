/* Reserves registers for the groups before anything is allocated, so that single values can keep out of their
 * way. A plan is only a preference: nothing here can make allocation fail. */
#pragma once

#include "backend/machine/coalesce.h"
#include "backend/machine/register_files.h"

/* Gives groups their `base`, and the units their reservations. */
void machine_plan_registers(MachineRegisters *registers, const MachineMember *members);
