/* Pairs from libstdc++, and from libraries in headers at two optimisation levels. */
#include "levels.h"

#include <algorithm>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{
using numbers = std::vector<uint32_t>;
using tree_map = std::map<uint32_t, uint32_t>;
using hash_map = std::unordered_map<uint32_t, uint32_t>;

numbers keys;
template <class Container> Container filled;

void make_keys(size_t count)
{
    keys.resize(count);
    std::generate(keys.begin(), keys.end(), random_number);
}

template <class Map> void fill_map(size_t count)
{
    make_keys(count);
    for (uint32_t key : keys)
        filled<Map>[key] = key;
}

template <class Map> uint64_t look_up(size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += filled<Map>.find(keys[i * 7919 % count])->second;
    return sum;
}

template <class Sequence> void fill_sequence(size_t count)
{
    make_keys(count);
    filled<Sequence> = Sequence(keys.begin(), keys.end());
}

template <class Sequence> uint64_t add_up(size_t count)
{
    return std::accumulate(filled<Sequence>.begin(), filled<Sequence>.end(), uint64_t{count});
}

template <class Sequence> uint64_t append(size_t count)
{
    Sequence sequence;
    for (size_t i = 0; i < count; i++)
        sequence.push_back(keys[i]);
    return sequence.back();
}

uint64_t sort(size_t count)
{
    numbers copy = keys;
    std::sort(copy.begin(), copy.end());
    return copy[count / 2];
}

uint64_t stable_sort(size_t count)
{
    numbers copy = keys;
    std::stable_sort(copy.begin(), copy.end());
    return copy[count / 2];
}

uint64_t median_by_selection(size_t count)
{
    numbers copy = keys;
    std::nth_element(copy.begin(), copy.begin() + count / 2, copy.end());
    return copy[count / 2];
}

uint64_t median_by_heap(size_t count)
{
    numbers copy = keys;
    std::partial_sort(copy.begin(), copy.begin() + count / 2 + 1, copy.end());
    return copy[count / 2];
}

uint64_t format_with_stream(size_t count)
{
    std::ostringstream text;
    for (size_t i = 0; i < count; i++)
        text << keys[i] << ',';
    return text.str().size();
}

uint64_t format_with_strings(size_t count)
{
    std::string text;
    for (size_t i = 0; i < count; i++)
        text += std::to_string(keys[i]) + ',';
    return text.size();
}

uint64_t own_uniquely(size_t count)
{
    std::vector<std::unique_ptr<size_t>> owners(count);
    for (size_t i = 0; i < count; i++)
        owners[i] = std::make_unique<size_t>(i);
    return *owners.back();
}

uint64_t own_jointly(size_t count)
{
    std::vector<std::shared_ptr<size_t>> owners(count);
    for (size_t i = 0; i < count; i++)
        owners[i] = std::make_shared<size_t>(i);
    return *owners.back();
}

template <class Map> uint64_t count_words(size_t size)
{
    static const std::string text = random_prose(size);
    Map counts;
    for (size_t at = 0, end; (end = text.find(' ', at)) != std::string::npos; at = end + 1)
        counts[text.substr(at, end - at)]++;
    return counts.size();
}

const pair pairs[] = {
    {"look-up",
     {{"map", fill_map<tree_map>, look_up<tree_map>, 4096},
      {"unordered", fill_map<hash_map>, look_up<hash_map>, 4096}}},
    {"traverse",
     {{"vector", fill_sequence<numbers>, add_up<numbers>, 20000},
      {"list", fill_sequence<std::list<uint32_t>>, add_up<std::list<uint32_t>>, 20000}}},
    {"std-sort", {{"sort", make_keys, sort, 8192}, {"stable", make_keys, stable_sort, 8192}}},
    {"append",
     {{"vector", make_keys, append<numbers>, 8192},
      {"deque", make_keys, append<std::deque<uint32_t>>, 8192}}},
    {"format",
     {{"stream", make_keys, format_with_stream, 512},
      {"strings", make_keys, format_with_strings, 512}}},
    {"owners",
     {{"unique", no_set_up, own_uniquely, 1024}, {"shared", no_set_up, own_jointly, 1024}}},
    {"median",
     {{"select", make_keys, median_by_selection, 8192}, {"heap", make_keys, median_by_heap, 8192}}},
    {"sort-level",
     {{"O0", no_set_up, job_at_O0, STD_SORT}, {"O2", no_set_up, job_at_O2, STD_SORT}}},
    {"count-words",
     {{"map", no_set_up, count_words<std::map<std::string, int>>, 16 * KIB},
      {"unordered", no_set_up, count_words<std::unordered_map<std::string, int>>, 16 * KIB}}},
    {"xxhash-level", {{"O0", no_set_up, job_at_O0, XXHASH}, {"O2", no_set_up, job_at_O2, XXHASH}}},
    {"heap-level",
     {{"O1", no_set_up, job_at_O1, STD_HEAP}, {"O3", no_set_up, job_at_O3, STD_HEAP}}},
    {"map-level", {{"O0", no_set_up, job_at_O0, STD_MAP}, {"O2", no_set_up, job_at_O2, STD_MAP}}},
};
} // namespace
LIST_PAIRS(pairs)
