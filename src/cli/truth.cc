#include "cli/truth.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "query/knn.h"
#include "transfer/hdf5_file.h"

namespace winnow {
namespace {

// Returns false at the end of the file.
Result<bool> ReadRow(transfer::InputStream& input, std::vector<std::int32_t>& ids) {
  const auto cut_short = [] {
    return Fail(ErrorCode::kInvalidInput, "the file ends inside the row");
  };
  std::uint32_t count = 0;
  WINNOW_ASSIGN(std::size_t got, input.Read(std::as_writable_bytes(std::span(&count, 1))));
  if (got == 0) return false;
  if (got < sizeof count) return cut_short();
  if (count > kKMax) {
    return Fail(ErrorCode::kInvalidInput, "it counts {} ids; is the file not ivecs?", count);
  }
  ids.resize(count);
  WINNOW_ASSIGN(got, input.Read(std::as_writable_bytes(std::span(ids))));
  if (got < count * sizeof(std::int32_t)) return cut_short();
  return true;
}

Result<std::vector<std::int64_t>> Nearest(std::span<const std::int32_t> row, std::size_t depth,
                                          std::uint64_t table_rows) {
  if (row.size() < depth) {
    return Fail(ErrorCode::kInvalidInput, "it has {}, too few to measure recall at {}",
                Counted(row.size(), "id"), depth);
  }
  std::vector<std::int64_t> ids(row.data(), row.data() + depth);
  for (const std::int64_t id : ids) {
    if (id < 0 || std::cmp_greater_equal(id, table_rows)) {
      return Fail(ErrorCode::kInvalidInput, "the table has no id {}", id);
    }
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

}  // namespace

Result<Truth> Truth::Read(const std::string& path, std::size_t queries, std::size_t depth,
                          std::uint64_t table_rows) {
  WINNOW_ASSIGN(transfer::InputStream input, transfer::InputStream::Open(path));
  WINNOW_ASSIGN(const Bytes start, input.Peek(4));
  std::optional<std::vector<std::vector<std::int32_t>>> matrix;
  if (AsText(start) == "\x89HDF") {
    WINNOW_ASSIGN(matrix, transfer::ReadHdf5Neighbors(input));
  }
  Truth truth;
  for (std::vector<std::int32_t> row;;) {
    const Result<bool> more = matrix ? truth.ids_.size() < matrix->size() : ReadRow(input, row);
    if (matrix && *more) row = std::move((*matrix)[truth.ids_.size()]);
    if (more && !*more) break;
    auto ids = more ? Nearest(row, depth, table_rows) : Fail(more.error());
    if (!ids) return FailWithin(ids.error(), "{}, row {}", input.name(), truth.ids_.size());
    truth.ids_.push_back(std::move(*ids));
  }
  if (truth.ids_.size() != queries) {
    return Fail(ErrorCode::kInvalidInput, "{} has {} for {}", input.name(),
                Counted(truth.ids_.size(), "row"), Counted(queries, "query", "queries"));
  }
  return truth;
}

void Truth::Add(const Answer& exact) {
  std::vector<std::int64_t>& ids = ids_.emplace_back();
  for (const Neighbor& neighbor : exact) ids.push_back(neighbor.id);
  std::sort(ids.begin(), ids.end());
}

void Truth::Grade(std::size_t first, std::span<const Answer> answers) {
  for (const Answer& answer : answers) {
    const std::vector<std::int64_t>& ids = ids_[first++];
    wanted_ += ids.size();
    for (const Neighbor& neighbor : answer) {
      found_ += std::binary_search(ids.begin(), ids.end(), neighbor.id) ? 1 : 0;
    }
  }
}

double Truth::recall() const {
  return wanted_ == 0 ? 1 : static_cast<double>(found_) / static_cast<double>(wanted_);
}

Result<ByteWriter> ToIvecs(std::span<const Answer> answers) {
  ByteWriter out;
  for (const Answer& answer : answers) {
    out.Put(static_cast<std::int32_t>(answer.size()));
    for (const Neighbor& neighbor : answer) {
      if (!std::in_range<std::int32_t>(neighbor.id)) {
        return Fail(ErrorCode::kInvalidInput, "id {} is too large for ivecs", neighbor.id);
      }
      out.Put(static_cast<std::int32_t>(neighbor.id));
    }
  }
  return out;
}

}  // namespace winnow
