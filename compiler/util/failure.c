#include "util/failure.h"

#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>

void failure_raise(Failure *failure, VkrefitStatus status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->reason, sizeof failure->reason, format, arguments);
    va_end(arguments);
    failure->status = status;
    if (failure->on_raise)
        failure->on_raise(failure);
    longjmp(failure->jump, 1);
}

static void run_until_raised(Failure *failure, void (*work)(void *), void *argument)
{
    if (!setjmp(failure->jump))
        work(argument);
}

bool failure_guard(Failure *failure, void (*work)(void *), void *argument)
{
    /* Games change the rounding mode, flush denormals and unmask exceptions. */
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    failure->status = VKREFIT_OK;
    failure->feature = 0;
    run_until_raised(failure, work, argument);
    fesetenv(&environment);
    return failure->status == VKREFIT_OK;
}
