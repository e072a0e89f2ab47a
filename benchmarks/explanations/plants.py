"""Regressions to plant. Each edits one function, and some rename others as well."""

from typing import NamedTuple


class Plant(NamedTuple):
    file: str
    function: str  # the one that is edited
    cost: str  # the kind that it should be given, or "time" to leave only CPU samples to go by
    old: str
    new: str
    renames: tuple[str, ...] = ()  # each is "old new"


PLANTS = (
    Plant("logs.c", "lower_case", "work", "    size_t length = strlen(text);\n    for (size_t i = 0; i < length; i++)",
          "    for (size_t i = 0; i < strlen(text); i++)"),
    Plant("logs.c", "parse_number", "work",
          "    *value = 0;\n    while (*at >= '0' && *at <= '9')\n        *value = *value * 10 + (unsigned)(*at++ - '0');\n    return at;",
          "    char *end;\n    *value = (unsigned)strtod(at, &end);\n    return end;"),
    Plant("logs.c", "parse_line", "work", "    memcpy(out->path, path, length);",
          "    char *copy = strndup(path, length);\n    memcpy(out->path, copy, length);\n    free(copy);",
          ("find_page page_for", "count_request tally_request")),
    Plant("logs.c", "count_request", "work", "    entry->bytes += one->bytes;",
          "    find_page(all, one->path)->bytes += one->bytes;"),
    Plant("logs.c", "find_page", "work", "hash_path(path) % BUCKETS", "hash_path(path) % 8",
          ("parse_line log_parse_line", "read_log log_read", "print_page log_print_page")),
    Plant("logs.c", "print_page", "system calls", "entry->path, entry->hits);\n",
          "entry->path, entry->hits);\n    flush_output(out);\n"),
    Plant("logs.c", "read_log", "system calls", "        count_request(all, &one);",
          "        if (getuid() != (uid_t)-1)\n            count_request(all, &one);", ("lower_case fold_case",)),
    Plant("logs.c", "by_hits", "work", "    return (a->hits < b->hits)",
          "    if (a->hits == b->hits)\n        return strcoll(a->path, b->path);\n    return (a->hits < b->hits)"),
    Plant("logs.c", "rank_pages", "work", "            ranked[count++] = entry;",
          "            ranked[count++] = entry, qsort(ranked, count % 16, sizeof(page *), by_hits);"),
    Plant("logs.c", "count_request", "atomics", "    entry->hits++;",
          "    for (int i = 0; i < 8; i++)\n        atomic_fetch_add((_Atomic unsigned long *)&lines_seen, 1);\n"
          "    atomic_fetch_add((_Atomic unsigned *)&entry->hits, 1);"),
    Plant("logs.c", "print_report", "work", "        print_page(&out, ranked[i]);",
          "        print_page(&out, ranked[i]), print_page(&out, ranked[all->count - 1 - i]);",
          ("rank_pages sorted_pages", "hash_path fnv")),
    Plant("logs.c", "hash_path", "work", "        hash = (hash ^ (unsigned char)*path) * 16777619U;",
          "        hash = (hash ^ (unsigned)toupper((unsigned char)*path)) * 16777619U;", ("hash_path hash_folded_path",)),
    Plant("image.c", "accumulate", "memory",
          "    for (size_t y = 0; y < side; y++)\n        for (size_t x = 0; x < side; x++)",
          "    for (size_t x = 0; x < side; x++)\n        for (size_t y = 0; y < side; y++)"),
    Plant("image.c", "count_levels", "memory", "histogram[picture->pixels[i]]++;",
          "histogram[picture->pixels[i] | picture->sums[i * 1021 % PIXELS] >> 31]++;",
          ("smooth running_mean",)),
    Plant("image.c", "select_bright", "branches",
          "        picture->edges[count] = picture->pixels[i];\n        count += picture->pixels[i] >= LEVELS / 2;",
          "        if (picture->pixels[i] >= LEVELS / 2)\n            picture->edges[count++] = picture->pixels[i];"),
    Plant("image.c", "count_levels", "branches", "        histogram[picture->pixels[i]]++;",
          "        if (picture->pixels[i] & 1)\n            histogram[picture->pixels[i]] += 4;",
          ("accumulate add_frame", "apply_gamma correct")),
    Plant("image.c", "stretch", "latency", "level * picture->contrast >> 8", "level * 150 / picture->contrast"),
    Plant("image.c", "apply_gamma", "work", "picture->gamma[picture->pixels[i]];",
          "(uint8_t)(255 * pow(picture->pixels[i] / 255.0, 0.45));"),
    Plant("image.c", "enhance", "work", "    uint32_t mean = smooth(picture);",
          "    accumulate(picture);\n    uint32_t mean = smooth(picture);", ("accumulate integrate",)),
    Plant("image.c", "smooth", "time", "    return level;\n}\n\nsize_t",
          "    for (int i = 0; i < 8000; i++)\n        __builtin_ia32_pause();\n    return level;\n}\n\nsize_t"),
    Plant("orders.cpp", "shop::total", "work", "for (const auto &item : order.items)", "for (auto item : order.items)"),
    Plant("orders.cpp", "shop::bill", "work", "    invoices.reserve(orders.size());\n", ""),
    Plant("orders.cpp", "shop::Catalogue::price", "work",
          "        auto found = prices.find(product);\n        return found == prices.end() ? 0 : found->second;",
          "        return prices.count(product) ? prices.at(product) : 0;", ("total order_total", "bill invoice_all")),
    Plant("orders.cpp", "shop::append_line", "work", "    text += std::to_string(invoice.cents);",
          "    std::ostringstream cents;\n    cents << invoice.cents;\n    text += cents.str();"),
    Plant("orders.cpp", "shop::append_line", "work", "    text += invoice.order->customer;",
          "    text = text + invoice.order->customer;", ("keep_largest top", "Catalogue PriceList")),
    Plant("orders.cpp", "shop::keep_largest", "work",
          "std::nth_element(rows.begin(), rows.begin() + count, rows.end(), is_larger);",
          "std::stable_sort(rows.begin(), rows.end(), is_larger);"),
    Plant("orders.cpp", "shop::is_valid", "work", "    return !order.items.empty() && order.items.front().quantity > 0;",
          "    try {\n        if (order.items.at(0).quantity <= 0)\n            throw std::invalid_argument(\"quantity\");\n"
          "    } catch (const std::exception &) {\n        return false;\n    }\n    return true;"),
    Plant("orders.cpp", "shop::bill", "work", "        if (is_valid(order))",
          "        if (is_valid(order) && total(order, catalogue) >= 0)"),
    Plant("orders.cpp", "shop::statement", "work", "    std::vector<Invoice> invoices = bill(orders, catalogue);",
          "    const Catalogue snapshot = catalogue;\n    std::vector<Invoice> invoices = bill(orders, snapshot);",
          ("is_valid can_ship",)),
    Plant("orders.cpp", "shop::bill", "work", "            invoices.push_back({&order, total(order, catalogue)});",
          "            invoices.push_back({&order, total(*std::make_shared<Order>(order), catalogue)});"),
)
