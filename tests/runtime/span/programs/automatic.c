/* No annotations: it is built with -finstrument-functions. */
static int helper_add(int a, int b)
{
    return a + b;
}

static int fibonacci(int n)
{
    return n < 2 ? n : helper_add(fibonacci(n - 1), fibonacci(n - 2));
}

static int dive(int depth)
{
    return depth ? 1 + dive(depth - 1) : 0;
}

int main(void)
{
    int deep = dive(1999);
    return fibonacci(10) + deep != 55 + 1999;
}
