// The pass that tests existing rows against a new foreign key.
#include <algorithm>

#include "sql/postgres/define/batch_pass.h"
#include "sql/postgres/define/row_passes.h"

namespace winnow::pg::define {
namespace {

class ReferenceCheck final : public BatchPass {
 public:
  ReferenceCheck(SharedDefinition child, ConstraintDefinition foreign_key, Context& context)
      : BatchPass(context), child_(std::move(child)), foreign_key_(std::move(foreign_key)) {}

  Result<void> Write() override {
    if (!scan_) return Start();
    const IndexDefinition& index = *parent_->FindIndex(foreign_key_.index);
    Transaction& transaction = context_.transaction();
    WINNOW_ASSIGN(
        const Table keys,
        transaction.OpenForWriting(index.is_engine_key ? foreign_key_.parent : index.key_table()));
    for (const Row& row : rows_) {
      Row values;
      for (const IndexKey& key : index.keys) values.push_back(row[ChildColumnFor(*key.column)]);
      if (std::ranges::any_of(values, &Value::is_null)) continue;
      WINNOW_ASSIGN(const bool exists,
                    transaction.HasKey(
                        keys, index.is_engine_key ? values[0] : OrderKeyOf(index.keys, values)));
      if (!exists) return Orphan(row);
    }
    return {};
  }

 private:
  // The rows are read only now, since an earlier pass may have filled their columns.
  Result<void> Start() {
    Transaction& transaction = context_.transaction();
    WINNOW_ASSIGN(const Table parent, transaction.OpenForWriting(foreign_key_.parent));
    WINNOW_ASSIGN(parent_, context_.definitions().Of(parent));
    WINNOW_ASSIGN(TableView rows, transaction.ReadNewest(child_->table));
    std::vector<bool> wanted(child_->columns.size());
    for (const std::size_t column : foreign_key_.columns) wanted[column] = true;
    WINNOW_ASSIGN(scan_, ColumnScan::Open(*child_, std::move(rows), wanted, context_));
    return {};
  }

  Result<bool> ReadBatch() override { return scan_ ? scan_->Next(rows_) : true; }

  [[nodiscard]] std::size_t ChildColumnFor(std::size_t parent_column) const {
    const std::vector<std::int16_t>& numbers = foreign_key_.parent_numbers;
    const auto found = std::ranges::find(numbers, parent_->columns[parent_column].number);
    return foreign_key_.columns[static_cast<std::size_t>(found - numbers.begin())];
  }

  [[nodiscard]] Failure Orphan(const Row& row) const {
    std::vector<IndexKey> keys;
    Row values;
    for (const std::size_t column : foreign_key_.columns) {
      keys.push_back({column, child_->columns[column].name, child_->columns[column].type});
      values.push_back(row[column]);
    }
    return Raise(
        {.state = "23503",
         .detail = fmt::format("{} is not present in table \"{}\".",
                               DescribeKey(keys, values, context_), parent_->name),
         .schema = child_->schema,
         .table = child_->name,
         .constraint = foreign_key_.name},
        fmt::format(R"(insert or update on table "{}" violates foreign key constraint "{}")",
                    child_->name, foreign_key_.name));
  }

  const SharedDefinition child_;
  const ConstraintDefinition foreign_key_;
  SharedDefinition parent_;
  std::optional<ColumnScan> scan_;
  std::vector<Row> rows_;
};

}  // namespace

std::unique_ptr<Job> OpenReferenceCheck(SharedDefinition child, ConstraintDefinition foreign_key,
                                        Context& context) {
  return std::make_unique<ReferenceCheck>(std::move(child), std::move(foreign_key), context);
}

}  // namespace winnow::pg::define
