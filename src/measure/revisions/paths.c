#include "measure/revisions/paths.h"

#include "core/base/strings.h"

static void shorten(const char **text, const char *top)
{
    if (tl_starts_with(*text, top) && (*text)[strlen(top)] == '/')
        *text += strlen(top) + 1;
}

static void shorten_fields(const tl_shape *shape, char *object, const char *top)
{
    for (const tl_field *field = shape->fields; field < shape->fields + shape->count; field++) {
        void *member = object + field->offset;
        if (field->type == TL_STRING) {
            shorten(member, top);
        } else if (field->type == TL_STRINGS) {
            TL_EACH(text, (tl_strings *)member)
                shorten(text, top);
        } else if (field->type == TL_EMBEDDED) {
            shorten_fields(field->shape, member, top);
        } else if (field->type == TL_OBJECT) {
            char *inner;
            memcpy(&inner, member, sizeof inner);
            if (inner)
                shorten_fields(field->shape, inner, top);
        } else if (field->shape) {
            tl_any_list list = tl_list_view(member);
            for (size_t i = 0; i < list.count; i++)
                shorten_fields(field->shape, list.items + i * field->shape->size, top);
        }
    }
}

void tl_run_shorten_paths(tl_run *run, const char *top)
{
    if (top)
        shorten_fields(&tl_run_shape, (char *)run, top);
}
