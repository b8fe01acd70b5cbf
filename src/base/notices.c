#include "base/notices.h"

void notices_add(struct notices *notices, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvformat(format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&notices->lock);
    string_pool_intern(&notices->texts, text);
    pthread_mutex_unlock(&notices->lock);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void notices_drain(struct notices *notices, void (*receive)(const char *text))
{
    AUTO_VEC VEC(const char *) fresh = {0};
    pthread_mutex_lock(&notices->lock);
    while (notices->drained < notices->texts.strings.count)
        vec_push(&fresh, notices->texts.strings.items[notices->drained++]);
    pthread_mutex_unlock(&notices->lock);

    vec_sort(&fresh, compare_texts);
    vec_each(text, &fresh)
        receive(*text);
}

void notices_deinit(struct notices *notices)
{
    string_pool_deinit(&notices->texts);
    notices->drained = 0;
}
