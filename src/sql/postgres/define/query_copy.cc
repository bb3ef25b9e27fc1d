// The pass that fills the table of CREATE TABLE AS.
#include "sql/postgres/define/batch_pass.h"
#include "sql/postgres/define/row_passes.h"

namespace winnow::pg::define {
namespace {

class QueryCopy final : public BatchPass {
 public:
  QueryCopy(std::unique_ptr<Job> query, std::string stored_name, Context& context)
      : BatchPass(context), query_(std::move(query)), stored_name_(std::move(stored_name)) {}

  Result<void> Write() override {
    Transaction& transaction = context_.transaction();
    WINNOW_ASSIGN(const Table table, transaction.OpenForWriting(stored_name_));
    WINNOW_ASSIGN(const SharedDefinition definition, context_.definitions().Of(table));
    for (std::size_t i = 0; i < batch_.rows; ++i) {
      Row row(table->schema.columns.size());
      for (std::size_t column = 0; column < definition->columns.size(); ++column) {
        row[definition->columns[column].place] = batch_.columns[column]->Get(i);
      }
      for (const HiddenColumn& hidden : definition->hidden) {
        row[hidden.place] = StoredForm(hidden, row[definition->columns[*hidden.column].place]);
      }
      WINNOW_TRY(transaction.Insert(table, std::move(row), IfKeyExists::kFail));
    }
    return {};
  }

  [[nodiscard]] std::uint64_t rows_written() const override { return rows_; }

 private:
  Result<bool> ReadBatch() override {
    batch_.rows = 0;
    WINNOW_ASSIGN(const Need need, query_->Advance(batch_));
    rows_ += batch_.rows;
    return need != Need::kNothing;
  }

  const std::unique_ptr<Job> query_;
  const std::string stored_name_;
  RowBatch batch_;
  std::uint64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Job> OpenQueryCopy(std::unique_ptr<Job> query, std::string stored_name,
                                   Context& context) {
  return std::make_unique<QueryCopy>(std::move(query), std::move(stored_name), context);
}

}  // namespace winnow::pg::define
