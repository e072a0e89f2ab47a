/* Which system this build is for, and the constants that follow from that. The build chooses, and
 * code that differs goes in NAME_linux.c, NAME_darwin.c and NAME_posix.c. */
#ifndef TL_CORE_BASE_PLATFORM_H
#define TL_CORE_BASE_PLATFORM_H

#if defined(TL_PLATFORM_DARWIN)

#define TL_ON_LINUX 0
#define TL_ON_DARWIN 1
#define TL_UNSUPPORTED "unsupported on macOS"
#define TL_SONAME(name, version) name "." version ".dylib"
#define TL_STEADY_CLOCK CLOCK_UPTIME_RAW /* CLOCK_MONOTONIC moves in microseconds here */
#define TL_MAX_RSS_UNIT 1

#else

#ifdef TL_PLATFORM_POSIX
#define TL_ON_LINUX 0
#else
#define TL_ON_LINUX 1
#endif
#define TL_ON_DARWIN 0
#define TL_UNSUPPORTED "unsupported on this system"
#define TL_SONAME(name, version) name ".so." version
#define TL_STEADY_CLOCK CLOCK_MONOTONIC
#define TL_MAX_RSS_UNIT 1024

#endif

#define TL_HAS_MALLOC_HOOKS (TL_ON_LINUX || TL_ON_DARWIN)

/* The reason for something that is missing: TL_NEEDS_LINUX("--pin"). */
#define TL_NEEDS_LINUX(what) what " is " TL_UNSUPPORTED "; it needs Linux"

/* When a file was last changed, as a timespec. */
#ifdef __APPLE__
#define TL_MODIFIED(about) ((about).st_mtimespec)
#else
#define TL_MODIFIED(about) ((about).st_mtim)
#endif

#endif
