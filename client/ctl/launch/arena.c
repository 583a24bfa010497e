#include "client/ctl/launch/arena.h"

#include <stdlib.h>
#include <string.h>

#include "client/ctl/ctl.h"

struct arena_block {
    struct arena_block *older;
    max_align_t bytes[];
};

static _Noreturn void out_of_memory(void)
{
    fputs("parityctl: out of memory\n", stderr);
    exit(EXIT_ERROR);
}

void *arena_allocate(struct arena *arena, size_t bytes)
{
    struct arena_block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        out_of_memory();
    block->older = arena->newest;
    arena->newest = block;
    return block->bytes;
}

void *arena_copy(struct arena *arena, const void *object, size_t bytes)
{
    return memcpy(arena_allocate(arena, bytes), object, bytes);
}

char *arena_vformat(struct arena *arena, const char *format, va_list args)
{
    struct draft draft;
    vfprintf(draft_begin(&draft), format, args);
    return draft_end(&draft, arena);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vformat(arena, format, args);
    va_end(args);
    return text;
}

void arena_finish(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}

FILE *draft_begin(struct draft *draft)
{
    draft->out = open_memstream(&draft->bytes, &draft->length);
    if (!draft->out)
        out_of_memory();
    return draft->out;
}

char *draft_end(struct draft *draft, struct arena *arena)
{
    if (fclose(draft->out) != 0)
        out_of_memory();
    char *text = arena_copy(arena, draft->bytes, draft->length + 1);
    free(draft->bytes);
    return text;
}
