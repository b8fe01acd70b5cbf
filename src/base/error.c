#include "base/error.h"

#include "base/alloc.h"

#include <errno.h>
#include <string.h>

struct error *error_create(const char *format, ...)
{
    struct error *error = NEW(struct error);
    va_list arguments;
    va_start(arguments, format);
    error->message = xvformat(format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_from_errno(const char *format, ...)
{
    int code = errno;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *context = xvformat(format, arguments);
    va_end(arguments);

    char description[128];
    struct error *error =
        error_create("%s: %s", context, strerror_r(code, description, sizeof(description)));
    error->code = code;
    return error;
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *context = xvformat(format, arguments);
    va_end(arguments);

    AUTO_FREE char *cause = error->message;
    error->message = xformat("%s: %s", context, cause);
    return error;
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}
