char ***_NSGetArgv(void); /* NOLINT: Apple's name */
