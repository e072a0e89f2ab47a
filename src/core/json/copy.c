#include "core/json/copy.h"

static void detach_string(void *member, tl_arena *arena, bool text)
{
    const char **string = member;
    *string = text ? tl_arena_copy(arena, *string) : *string;
}

static void detach_list(const tl_field *field, void *member, tl_arena *arena, bool text)
{
    size_t size = tl_field_item_size(field);
    tl_any_list list = tl_list_view(member);
    list.items = tl_arena_dup(arena, list.items, list.count, size);
    list.count = list.capacity = list.items ? list.count : 0;
    memcpy(member, &list, sizeof list);
    for (size_t i = 0; i < list.count; i++) {
        /* These items start with a name that is no field of a shape. */
        if (field->type == TL_STRINGS || field->type == TL_AMOUNTS || field->type == TL_MAP)
            detach_string(list.items + i * size, arena, text);
        if (field->shape)
            tl_shape_detach(field->shape, list.items + i * size, arena, text);
    }
}

void tl_shape_detach(const tl_shape *shape, void *object, tl_arena *arena, bool text)
{
    for (size_t i = 0; object && i < shape->count; i++) {
        const tl_field *field = &shape->fields[i];
        void *member = (char *)object + field->offset, *inner;
        switch (field->type) {
        case TL_NUMBER:
        case TL_INTEGER:
        case TL_PARENT:
        case TL_BOOLEAN:
            break;
        case TL_STRING:
            detach_string(member, arena, text);
            break;
        case TL_EMBEDDED:
            tl_shape_detach(field->shape, member, arena, text);
            break;
        case TL_OBJECT:
            memcpy(&inner, member, sizeof inner);
            inner = tl_arena_dup(arena, inner, 1, field->shape->size);
            memcpy(member, &inner, sizeof inner);
            tl_shape_detach(field->shape, inner, arena, text);
            break;
        default:
            detach_list(field, member, arena, text);
        }
    }
}
