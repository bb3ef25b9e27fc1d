// What the benchmark driver runs inside a process of winnow's own. Those that search do so on
// request, so that the driver can time winnow and its peers in turns.
#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "transfer/vector_file.h"

namespace winnow {

// Writes a line of JSON that describes the table. Then, for each line of standard input,
//   walk|exact|batch|scan|count_walk|count_exact  K  EF  THREADS  QUERY_COUNT  PASSES
// it searches that many queries that many times, and answers with a line of JSON. An EF of 0 is the
// default. `walk` and `exact` call the public API; `batch` takes the path of `winnow search`;
// `scan` is the plain SIMD scan of every float. The last two also count the bytes that they use.
Result<void> ProbeApi(const std::string& folder, const std::string& table,
                      const transfer::VectorFile& file);

// For each line of standard input,
//   mmap|file  CONCURRENCY  REMEMBERS  IS_COLD  K  EF  FIRST_QUERY  QUERY_COUNT
// it runs those searches, each after emptying the caches if it is cold, and otherwise all after
// filling them. It answers with a line of JSON that has the ids, and each search's time and reads.
Result<void> ProbeCold(const std::string& folder, const std::string& table,
                       const transfer::VectorFile& file);

// Fills the caches. Then, for each line of standard input,
//   search|batches|one_by_one|scan  K
// it runs every query and answers with a line of JSON. Each walks for 3 K candidates. `search` then
// rescores those in doubt, as any search does; the next two rescore them all, in batches or through
// one buffer. `scan` reads every vector, for the first query alone.
Result<void> ProbeRescoring(const std::string& folder, const std::string& table,
                            const transfer::VectorFile& file);

// For each line of standard input,
//   STATEMENT_COUNT  PASSES
// it parses that many more lines, and then times running them all that many times. The parameter of
// the nth, if it has one, is the file's nth vector. It answers with a line of JSON that has the
// rows.
Result<void> ProbeSql(const std::string& folder, const std::optional<transfer::VectorFile>& file);

// Adds the rows of a table's first segment that many times more, under new ids and in files of
// their own. It is ten times as quick as inserting them.
Result<void> RepeatSegment(const std::string& folder, const std::string& table, std::size_t copies);

}  // namespace winnow
