#include "sql/declared_columns.h"

#include <algorithm>

#include "expr/binding.h"
#include "expr/build.h"
#include "expr/kernel.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/datetime.h"
#include "sql/postgres/types/errors.h"

namespace winnow::sql {
namespace {

// Times are shown in UTC, and objects by their numbers. Showing a value asks for nothing else.
class NoSession final : public pg::Environment {
 public:
  [[nodiscard]] const pg::TimeZone& zone() const override { return zone_; }
  [[nodiscard]] std::optional<std::string> NameOfOid(pg::TypeId, pg::Oid) const override {
    return std::nullopt;
  }
  [[nodiscard]] Result<pg::Oid> OidOfName(pg::TypeId, std::string_view name) const override {
    return pg::Unsupported(name);
  }
  [[nodiscard]] Result<std::string> Setting(std::string_view name) const override {
    return pg::Unsupported(name);
  }
  [[nodiscard]] std::int64_t now() const override { return 0; }
  [[nodiscard]] std::int64_t statement_time() const override { return 0; }
  [[nodiscard]] std::int64_t clock_time() const override { return 0; }
  std::uint64_t NextRandom() override { return 0; }

 private:
  pg::TimeZone zone_;
};

// Its arguments are the column and the OID of its type.
std::unique_ptr<Kernel> MakeDeclaredText(const Expression& call) {
  const pg::SqlType type =
      *pg::TypeOfOid(static_cast<pg::Oid>(call.arguments[1].constant.integer()));
  return TextKernel([type](Operands in, std::size_t row, Batch&, std::string& text) {
    pg::Datum value{.is_null = false};
    if (HoldingOf(in[0].type) == Holding::kInteger) {
      value.integer = in[0].integer(row);
    } else {
      value.bytes = in[0].bytes(row);
    }
    pg::AppendText(type, value, NoSession(), text);
  });
}

constexpr Function kDeclaredText = {
    .name = "text", .result = Type::kString, .make_kernel = MakeDeclaredText, .operands_max = 1};

// Whether the engine's value means to this dialect what it does to that one.
bool IsPlainType(pg::SqlType type) {
  using enum pg::TypeId;
  constexpr std::array kPlain = {kBool, kInt2,    kInt4,   kInt8,    kFloat4, kFloat8,
                                 kText, kVarchar, kBpchar, kName,    kUuid,   kJson,
                                 kOid,  kJsonb,   kVector, kHalfvec, kChar,   kJsonpath};
  return !type.is_array && std::ranges::find(kPlain, type.id) != kPlain.end();
}

}  // namespace

Result<void> RefuseDeclared(const TableDefinition& table) {
  if (!pg::IsDeclared(table.schema)) return {};
  return Fail(ErrorCode::kUnsupported,
              "table '{}' was made through the PostgreSQL door, so its definition belongs to that",
              table.name);
}

Result<Expression> ReadDeclared(const pg::Definition& table, std::size_t place) {
  Expression stored = Expression::Input(place, table.table->schema.columns[place].type);
  const auto column = std::ranges::find(table.columns, place, &pg::ColumnDefinition::place);
  if (column == table.columns.end() || IsPlainType(column->type)) return stored;
  if (column->type.Is(pg::TypeId::kNumeric)) return build::Cast(std::move(stored), Type::kDouble);
  const Expression oid = Expression::Constant(Value::Int(pg::OidOf(column->type)));
  return build::Finish(build::CallOf(kDeclaredText, build::List(std::move(stored), oid)));
}

}  // namespace winnow::sql
