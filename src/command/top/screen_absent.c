#include "command/top/screen.h"

int tl_screen_check(tally_error *err)
{
    return tl_fail(
        err, ENOTSUP,
        "this tally was built without ncursesw; install it (Debian package libncurses-dev) "
        "and build again, or use `tally report` on the snapshots");
}

int tl_screen_run(TL_UNUSED tl_watch *watch, tally_error *err)
{
    return tl_screen_check(err);
}
