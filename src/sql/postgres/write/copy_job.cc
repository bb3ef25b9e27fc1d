#include <algorithm>
#include <optional>

#include "sql/postgres/tables/definitions.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/write/modify.h"
#include "sql/postgres/write/writing_job.h"

namespace winnow::pg {
namespace {

class CopyInJob final : public WritingJob {
 public:
  CopyInJob(SharedDefinition table, std::vector<std::size_t> columns, Context& session)
      : WritingJob(std::move(table), session),
        columns_(std::move(columns)),
        given_(definition().columns.size()) {
    for (const std::size_t column : columns_) given_[column] = true;
  }

  void Supply(std::vector<Row>&& rows, std::vector<std::uint64_t>&& lines, bool is_last) override {
    lines_ = std::move(lines);
    Take(std::move(rows), is_last);
  }

 private:
  // The client has been told the columns, so it cannot be bound again. Any other change will do.
  Result<SharedDefinition> Refresh(SharedDefinition known) override {
    Transaction& transaction = context().transaction();
    const Result<Table> table = transaction.OpenForWriting(known->stored_name());
    if (!table && transaction.met_lock()) return Fail(table.error());
    if (!table || *table == known->table) return known;
    WINNOW_ASSIGN(SharedDefinition current, context().definitions().Of(*table));
    const auto is_same = [](const ColumnDefinition& a, const ColumnDefinition& b) {
      return a.name == b.name && a.type == b.type;
    };
    if (!std::ranges::equal(known->columns, current->columns, is_same)) return known;
    // Readers may not see the restart of a sequence yet.
    for (const ColumnDefinition& column : current->columns) {
      if (column.sequence) WINNOW_TRY(transaction.OpenForWriting(column.sequence->stored_name()));
    }
    return current;
  }

  Result<Need> Fetch() override { return Need::kRows; }

  Result<void> WriteRow(Row& row, std::size_t i) override {
    const Result<void> inserted = Insert(row);
    if (inserted) return {};
    return InContext(fmt::format("COPY {}, line {}", definition().name, lines_[i]),
                     inserted.error());
  }

  Result<void> Insert(Row& row) {
    if (!prepared_) {
      Row values(given_.size());
      for (std::size_t i = 0; i < columns_.size(); ++i) values[columns_[i]] = std::move(row[i]);
      WINNOW_TRY(FillDefaults(values, given_));
      WINNOW_ASSIGN(prepared_, target().Prepare(std::move(values)));
    }
    WINNOW_TRY(target().Claim(*prepared_, nullptr));
    WINNOW_TRY(target().Insert(std::move(*prepared_)));
    prepared_.reset();
    CountRow();
    return {};
  }

  const std::vector<std::size_t> columns_;
  ColumnSet given_;
  std::vector<std::uint64_t> lines_;
  std::optional<TargetRow> prepared_;  // Kept while it waits for a lock.
};

}  // namespace

Result<std::unique_ptr<Job>> OpenCopyIn(std::shared_ptr<const Definition> definition,
                                        std::vector<std::size_t> columns, Context& context) {
  return std::make_unique<CopyInJob>(std::move(definition), std::move(columns), context);
}

}  // namespace winnow::pg
