#include "client/ctl/check/suite_case.h"

#include "client/ctl/check/gate.h"

struct placeholders case_names(const struct suite_case *item)
{
    return (struct placeholders){
        {[PLACE_NAME] = item->name, [PLACE_SCENE] = item->scene, [PLACE_STEM] = item->stem}};
}

struct placeholders case_placeholders(const struct suite_case *item, struct arena *arena)
{
    struct placeholders known = case_names(item);
    known.values[PLACE_WARMUP] = arena_format(arena, "%u", item->warmup);
    known.values[PLACE_SEED] = arena_format(arena, "%u", item->seed);
    known.values[PLACE_OUTPUT] = "";
    if (item->gate->needs_daemon)
        known.values[PLACE_JOB] = known.values[PLACE_SOCKET] = "";
    return known;
}
