#include "support/random_writes.h"

#include <algorithm>

#include "support/queries.h"

namespace winnow {
namespace {

// Few, so that writers meet.
constexpr std::uint64_t kKeys = 60;

Value RandomValue(const Column& column, Random& random) {
  if (random.Below(8) == 0) return {};
  if (column.type == Type::kInt) return Value::Int(static_cast<std::int64_t>(random.Below(100)));
  if (column.type == Type::kString) {
    std::string words;
    for (auto left = random.Below(12); left > 0; --left) words += RandomWord(random) + ' ';
    return Value::String(std::move(words));
  }
  std::vector<float> vector(column.index->dimension);
  for (float& value : vector) value = static_cast<float>(random.Below(3));
  return Value::Vector(vector);
}

Value RandomKey(const Schema& schema, Random& random) {
  const auto number = static_cast<std::int64_t>(random.Below(kKeys));
  return schema.key_column().type == Type::kInt ? Value::Int(number * number - 20)
                                                : Value::String(std::to_string(number));
}

Schema RandomSchema(Random& random) {
  const bool coded = random.Below(2) == 0;
  Schema schema =
      NewSchema({NewColumn("id", random.Below(3) == 0 ? Type::kString : Type::kInt),
                 NewColumn("n", Type::kInt), NewColumn("s", Type::kString),
                 NewVectorColumn("v", coded ? 9 : 3, static_cast<Metric>(random.Below(3)),
                                 coded ? Quantization::k8Bit : Quantization::kAuto)},
                static_cast<Layout>(random.Below(2)));
  schema.columns[2].is_text = random.Below(3) == 0;
  if (random.Below(2) == 0) schema.columns[2].analyzer.emplace();
  schema.columns[3].index->m = 3;
  return schema;
}

Result<void> WriteRow(Transaction& transaction, const Table& table, Random& random,
                      std::vector<Effect>& effects) {
  const Schema& schema = table->schema;
  const std::string name = table->name;
  const Value key = RandomKey(schema, random);
  const std::uint64_t kind = random.Below(10);
  bool existed = false;
  Effect change;
  if (kind < 6) {
    Row row;
    for (const Column& column : schema.columns) row.push_back(RandomValue(column, random));
    row[0] = key;
    const IfKeyExists if_exists =
        random.Below(60) == 0 ? IfKeyExists::kFail : IfKeyExists::kReplace;
    WINNOW_ASSIGN(const InsertedRow inserted, transaction.Insert(table, row, if_exists));
    existed = inserted.existed;
    change = [=](Model& model) { model.at(name).rows[key] = row; };
  } else if (kind < 9) {
    const std::size_t column = 1 + random.Below(schema.columns.size() - 1);
    const Value value = RandomValue(schema.columns[column], random);
    WINNOW_ASSIGN(existed, transaction.Update(table, key, {{column, value}}));
    change = [=](Model& model) {
      if (existed) model.at(name).rows.at(key)[column] = value;
    };
  } else {
    WINNOW_ASSIGN(existed, transaction.Delete(table, key));
    change = [=](Model& model) { model.at(name).rows.erase(key); };
  }
  effects.emplace_back([=](Model& model) {
    Require(model.at(name).rows.contains(key) == existed, "a write saw a wrong state of its key");
    change(model);
  });
  return {};
}

Result<void> AddOrDropColumn(Transaction& transaction, const std::string& name, Random& random,
                             std::vector<Effect>& effects) {
  Column extra = NewColumn("extra", Type::kInt);
  extra.fill = RandomValue(extra, random);
  WINNOW_TRY(transaction.AlterTable(name, [&](TableDefinition& table) {
    std::vector<Column>& columns = table.schema.columns;
    if (columns[1].name == extra.name) {
      columns.erase(columns.begin() + 1);
    } else {
      columns.insert(columns.begin() + 1, extra);
    }
    return Result<void>();
  }));
  effects.emplace_back([=](Model& model) {
    ModelTable& table = model.at(name);
    const bool drop = table.columns[1] == extra.name;
    const auto edit = [&](auto& list, const auto& added) {
      drop ? list.erase(list.begin() + 1) : list.insert(list.begin() + 1, added);
    };
    edit(table.columns, extra.name);
    for (auto& [key, row] : table.rows) edit(row, extra.fill);
  });
  return {};
}

Result<void> ChangeCatalog(Transaction& transaction, const std::string& name, Random& random,
                           std::vector<Effect>& effects) {
  const std::string other(kRandomTables[random.Below(kRandomTables.size())]);
  switch (random.Below(6)) {
    case 0:
      effects.emplace_back(
          [=](Model& model) { Require(model.erase(name) == 1, "dropped nothing"); });
      return transaction.DropTable(name);
    case 1:
      effects.emplace_back([=](Model& model) { model.at(name).rows.clear(); });
      return transaction.TruncateTable(name);
    case 2:
      effects.emplace_back([=](Model& model) {
        ModelTable table = std::move(model.at(name));
        model.erase(name);
        Require(model.emplace(other, std::move(table)).second, "renamed over a table");
      });
      return transaction.AlterTable(name, [&](TableDefinition& table) {
        table.name = other;
        return Result<void>();
      });
    default:
      return AddOrDropColumn(transaction, name, random, effects);
  }
}

}  // namespace

Result<void> WriteAtRandom(Transaction& transaction, std::uint64_t seed,
                           std::vector<Effect>& effects) {
  Random random(seed);
  const std::string name(kRandomTables[std::min(random.Below(3), random.Below(3))]);
  Result<Table> table = transaction.OpenForWriting(name);
  if (!table && table.error().code == ErrorCode::kNotFound) {
    table = transaction.CreateTable(name, RandomSchema(random));
    effects.emplace_back([=](Model& model) {
      Require(model.emplace(name, ModelTable{{"id", "n", "s", "v"}, {}}).second, "created twice");
    });
  }
  if (!table) return Fail(table.error());
  if (random.Below(30) == 0) return ChangeCatalog(transaction, name, random, effects);
  for (std::uint64_t left = 1 + random.Below(random.Below(5) == 0 ? 50 : 4); left > 0; --left) {
    WINNOW_TRY(WriteRow(transaction, *table, random, effects));
  }
  return {};
}

}  // namespace winnow
