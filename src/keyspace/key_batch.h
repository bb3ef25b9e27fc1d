#pragma once

#include <array>
#include <vector>

#include "keyspace/index.h"

namespace winnow::keyspace {

// What a batch has indexed.
struct Ingested {
  std::array<std::uint64_t, 3> keys{};        // By KeyKind: one for each write and matching index.
  std::array<std::uint64_t, 3> backfilled{};  // Likewise.
  std::array<std::uint64_t, 4> fields{};      // By FieldType: values that are new or changed.
};

// A batch's jobs for one index.
struct IndexJobs {
  SharedIndex index;
  std::uint64_t count = 0;
  std::uint64_t failures = 0;
  IndexCounters::LastFailure last_failure = {};
};

// A key, by a hash of its database and name.
using KeyHash = std::uint64_t;
inline KeyHash HashOf(Db db, std::string_view name) { return Hash(AsBytes(name), db + 1); }

// What a transaction has made of one snapshot. It may be committed if nothing that it read has been
// written since.
struct KeyBatch {
  struct Touch {
    KeyHash key;
    bool is_written;
    bool is_changed;  // As a client would see it.
  };

  Sequence base = 0;
  std::uint64_t revision = 0;  // Of the catalog.
  std::vector<Touch> touches;
  bool reads_all = false;
  bool changes_catalog = false;
  std::uint32_t emptied = 0;  // A bit for each such database.
  std::uint32_t swapped = 0;

  std::vector<Operation> operations;
  std::size_t bytes = 0;  // Of the bodies that it writes.
  std::vector<IndexJobs> jobs;
  Ingested ingested;
};

}  // namespace winnow::keyspace
