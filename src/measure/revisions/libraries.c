#include "measure/revisions/libraries.h"

#include "libraries_script.h"
#include "measure/revisions/git.h"

int tl_checkout_check_libraries(const tl_builder *builder, const tl_checkout *checkout,
                                const char *program, tl_strings *alerts, tally_error *err)
{
    const tl_repository *repository = builder->repository;
    tl_child script = {.command = TL_SCRIPT(libraries_script, program, checkout->revision.name,
                                            checkout->top, repository->top),
                       .environment = checkout->environment,
                       .directory = checkout->directory,
                       .role = TL_CHILD_OWNED};
    const char *alert;
    int status = tl_script_run(&script, NULL, repository->arena, &alert, err);
    if (!status && alerts && *alert)
        tl_strings_add_once(repository->arena, alerts, alert);
    return status;
}

int tl_program_check_libraries(tl_arena *arena, const char *program, tally_error *err)
{
    const char *path = strchr(program, '/') ? program : tl_arena_format(arena, "./%s", program);
    tl_child script = {.command = TL_SCRIPT(libraries_script, path, program, "", ""),
                       .role = TL_CHILD_OWNED};
    return tl_script_run(&script, NULL, arena, NULL, err);
}
