// An index of keys, and the table that it is kept in. That has a row for each key of its kind under
// its prefixes: the name, a column for each field, and inner columns for the key's expiry and for
// each field of tags (tags.h). Its keeper's data is
//
//   u64 table of keys | u8 is filling | name | u8 kind | prefixes | f64 score | notes | fields
//   field   identifier | alias | u8 type | separator | u8 case | f64 weight | u8 element | notes
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "expr/json_path.h"
#include "keyspace/key_table.h"

namespace winnow::keyspace {

inline constexpr std::size_t kIndexesMax = 1000;
inline constexpr std::size_t kPrefixesMax = 64;
inline constexpr std::size_t kPrefixBytesMax = 1024;
inline constexpr std::size_t kIndexNameBytesMax = 1024;
inline constexpr std::string_view kKeyColumnName = "__key";

// The numbers are stored.
enum class FieldType : std::uint8_t { kTag, kNumeric, kText, kVector };
// What the values of a vector are, where it comes as bytes.
enum class Element : std::uint8_t { kFloat32, kFloat16, kBfloat16 };

struct FieldSpec {
  std::string identifier;  // The field of a hash, or a JSON path.
  std::string alias;
  FieldType type = FieldType::kTag;
  char separator = ',';
  bool is_case_sensitive = false;
  double weight = 1;
  Element element = Element::kFloat32;
  Notes notes;
  AnalyzerOptions analyzer;  // Of text.
  VectorIndex vector;
};

struct IndexSpec {
  std::string name;
  KeyKind kind = KeyKind::kHash;
  std::vector<std::string> prefixes;  // An empty one is of every key.
  double score = 1;                   // A factor of every text score.
  Notes notes;
  std::vector<FieldSpec> fields;
  bool skips_old_keys =
      false;  // Those that exist when it is made join it only if they are written.
};

// Since the store was opened. Any thread may use it.
struct IndexCounters {
  std::atomic<std::uint64_t> queued = 0;  // Jobs that have been made and not yet applied.
  std::atomic<Duration> queue_delay{};    // Of the latest.
  std::atomic<std::uint64_t> jobs = 0;
  std::atomic<std::uint64_t> failures = 0;         // Fields that did not parse.
  std::atomic<std::uint64_t> backfill_cursor = 0;  // As in ScanStep.

  struct LastFailure {
    std::string key;
    std::string cause;
  };
  std::mutex mutex;
  LastFailure last_failure;
};

struct Field : FieldSpec {
  std::size_t column = 0;
  std::size_t signature_column = 0;  // Of tags.
  std::uint32_t text_place = 0;      // Among the fields of text.
  JsonQuery path = {};
  std::uint64_t source = 0;  // Fields with the same get the same value from a key.
};

// Immutable once shared.
struct Index {
  static constexpr std::size_t kKeyColumn = 0;

  // Fails, naming the field, if a limit is passed or the spec contradicts itself.
  static Result<Table> Define(const IndexSpec& spec, TableId id, std::string table_name,
                              TableId keys, bool is_filling);
  static Result<Index> Of(Table table);

  // Its definition once every key has been looked at.
  [[nodiscard]] Table Filled() const;
  // By its alias, or else its identifier. Null if there is none.
  [[nodiscard]] const Field* FindField(std::string_view wanted) const;
  [[nodiscard]] bool Covers(std::string_view key) const;

  Table table;
  TableId keys = 0;
  bool is_filling = false;
  bool skips_old_keys = false;
  std::string name;
  KeyKind kind = KeyKind::kHash;
  std::vector<std::string> prefixes;
  double score = 1;
  Notes notes;
  std::vector<Field> fields;
  bool has_text_or_vectors = false;
  std::shared_ptr<IndexCounters> counters;
};

using SharedIndex = std::shared_ptr<const Index>;

}  // namespace winnow::keyspace
