#include "support/key_traffic.h"

#include "keyspace/hash_body.h"
#include "support/check.h"
#include "support/model.h"
#include "support/queries.h"

namespace winnow {
namespace {

using keyspace::Db;
using keyspace::FieldType;
using keyspace::Key;
using keyspace::KeyKind;
using keyspace::KeyTransaction;
using KeyEffects = std::vector<KeyTraffic::Effect>;
using KeyFields = std::map<std::string, std::string>;

constexpr std::uint32_t kKeyVectorDimension = 40;  // Long enough to be quoted in the log.

// Their names are their prefixes too.
keyspace::IndexSpec SpecNamed(const std::string& name) {
  keyspace::IndexSpec spec;
  spec.name = name;
  spec.prefixes = {name.substr(0, name.size() - 1)};
  for (const auto& [field, type] : {std::pair("t", FieldType::kTag),
                                    {"n", FieldType::kNumeric},
                                    {"w", FieldType::kText},
                                    {"v", FieldType::kVector}}) {
    if (type >= FieldType::kText && name.ends_with('1')) continue;
    keyspace::FieldSpec& added = spec.fields.emplace_back();
    added.identifier = added.alias = field;
    added.type = type;
    added.vector.dimension = kKeyVectorDimension;
  }
  return spec;
}

Row IndexRowOf(const std::string& name, const KeyFields& fields, std::size_t columns) {
  Row row = {Value::String(name), {}, {}, {}, {}};
  for (const auto& [field, text] : fields) {
    if (field == "t") row[1] = Value::String(text);
    if (field == "n" && text != "bad") row[2] = Value::Double(std::stod(text));
    if (field == "w") row[3] = Value::String(text);
    if (field == "v") row[4] = Value::OfBytes(Type::kVector, text);
  }
  row.resize(columns);
  return row;
}

KeyFields FieldsOf(const Key& key) {
  if (key.kind == KeyKind::kString) return {{"", key.body}};
  KeyFields fields;
  const keyspace::HashFields hash(key.body);
  for (const auto& [name, value] : hash.fields()) fields.emplace(name, value);
  return fields;
}

KeyFields DrawFields(Random& random) {
  std::vector<float> vector(kKeyVectorDimension);
  for (float& value : vector) value = static_cast<float>(random.Below(9));
  KeyFields fields = {{"t", fmt::format("x{},y", random.Below(3))},
                      {"n", random.Below(8) == 0 ? "bad" : std::to_string(random.Below(4))},
                      {"w", fmt::format("wheat {}", random.Below(3))},
                      {"v", std::string(AsText(AsBytes(vector)))},
                      {"pad", std::string(random.Below(3) == 0 ? 5 : 1100,
                                          static_cast<char>('a' + random.Below(26)))}};
  const std::uint64_t kept = 1 + random.Below(3);
  std::erase_if(fields,
                [&](const auto& field) { return field.first != "t" && random.Below(3) >= kept; });
  return fields;
}

Result<void> SetHashFields(KeyTransaction& keys, Db db, const std::string& name,
                           const KeyFields& fields, KeyEffects& effects) {
  WINNOW_ASSIGN(const Key* old, keys.Read(db, name));
  if (old != nullptr && old->kind != KeyKind::kHash) return {};
  keyspace::HashFields hash(old != nullptr ? old->body : std::string_view());
  for (const auto& [field, value] : fields) hash.Set(field, value);
  // The effect builds on the model's key, so that a lost update shows.
  effects.emplace_back([=, now = keys.now()](KeyModel& model) {
    KeyModel::Database& database = model.databases[db];
    if (database.Find(name, now) == nullptr) database.keys[name] = {};
    for (const auto& [field, value] : fields) database.keys[name].fields[field] = value;
  });
  return keys.Put(db, name,
                  {KeyKind::kHash, old != nullptr ? old->expires : kNever, hash.Encode()});
}

Result<void> ChangeDatabase(KeyTransaction& keys, Db db, Random& random, KeyEffects& effects) {
  const std::uint64_t draw = random.Below(16);
  if (draw == 0) {
    effects.emplace_back([=](KeyModel& model) { model.databases[db] = {}; });
    return keys.Empty(db);
  }
  if (draw == 1) {
    effects.emplace_back(
        [](KeyModel& model) { std::swap(model.databases[0], model.databases[1]); });
    return keys.Swap(0, 1);
  }
  if (draw < 4) {  // Enough that an index is filled in the background.
    for (int i = 0; i < 260; ++i)
      WINNOW_TRY(SetHashFields(keys, db, fmt::format("{}m{}", i % 9 == 0 ? 'a' : 'z', i),
                               {{"n", "1"}}, effects));
    return {};
  }
  const std::string name = std::array{"a1", "a2", "b2", "ak2"}[random.Below(4)];
  const keyspace::SharedIndex index = keys.layout().databases[db].FindIndex(name);
  if (index != nullptr && draw >= 8) return {};
  effects.emplace_back([=](KeyModel& model) {
    if (model.databases[db].indexes.erase(name) == 0) model.databases[db].indexes.insert(name);
  });
  return index != nullptr ? keys.DropIndex(*index) : keys.CreateIndex(db, SpecNamed(name));
}

Result<void> WriteOneKey(KeyTransaction& keys, Random& random, KeyEffects& effects) {
  const Db db = random.Below(4) == 0 ? 1 : 0;
  const auto draw_name = [&] {
    return fmt::format("{}{}", std::array{"ak", "am", "bk"}[random.Below(3)], 9 * random.Below(5));
  };
  const std::string name = draw_name();
  const std::int64_t now = keys.now();
  const std::uint64_t draw = random.Below(32);
  if (draw < 18) return SetHashFields(keys, db, name, DrawFields(random), effects);
  if (draw < 22) return ChangeDatabase(keys, db, random, effects);
  if (draw < 24) {
    const std::string text(random.Below(2000), 's');
    effects.emplace_back([=](KeyModel& model) {
      model.databases[db].keys[name] = {KeyKind::kString, kNever, {{"", text}}};
    });
    return keys.Put(db, name, {KeyKind::kString, kNever, text});
  }
  WINNOW_ASSIGN(const Key* key, keys.Read(db, name));
  if (key == nullptr) return {};
  if (draw < 28) {
    const std::int64_t expires =
        draw == 24 ? kNever : now + static_cast<std::int64_t>(random.Below(4000));
    effects.emplace_back(
        [=](KeyModel& model) { model.databases[db].keys.at(name).expires = expires; });
    WINNOW_TRY(keys.SetExpiry(db, name, expires));
    return {};
  }
  if (const std::string other = draw_name(); draw < 30 && other != name) {
    effects.emplace_back([=](KeyModel& model) {
      model.databases[db].keys[other] = model.databases[db].keys.at(name);
    });
    WINNOW_TRY(keys.Put(db, other, *key));
  }
  effects.emplace_back([=](KeyModel& model) { model.databases[db].keys.erase(name); });
  WINNOW_TRY(keys.Delete(db, name));
  return {};
}

Result<void> CompareIndex(KeyTransaction& keys, const keyspace::Index& index,
                          const KeyModel::Database& model) {
  const std::size_t columns = 1 + index.fields.size();
  std::set<Row> expected;
  for (const auto& [name, entry] : model.keys) {
    if (entry.kind == KeyKind::kHash && index.Covers(name))
      expected.insert(IndexRowOf(name, entry.fields, columns));
  }
  WINNOW_ASSIGN(const TableView view, keys.ViewIndex(index));
  WINNOW_ASSIGN(std::vector<Row> rows, AllRows(view));
  for (Row& row : rows) {
    row.resize(columns);
    Require(expected.erase(row) == 1, "an index has a row that no key gives");
  }
  Require(index.is_filling || expected.empty(), "an index lacks a key");
  return {};
}

Result<void> CompareDatabase(KeyTransaction& keys, Db db, KeyModel::Database& model) {
  std::erase_if(model.keys, [&](const auto& key) { return key.second.expires <= keys.now(); });
  WINNOW_ASSIGN(const std::optional<TableView> view, keys.ViewKeys(db));
  WINNOW_ASSIGN(const std::vector<Row> rows, view ? AllRows(*view) : std::vector<Row>());
  Require(rows.size() == model.keys.size(), "the number of keys differs");
  for (const auto& [name, entry] : model.keys) {
    WINNOW_ASSIGN(const Key* key, keys.Read(db, name));
    Require(key != nullptr && key->kind == entry.kind && key->expires == entry.expires &&
                FieldsOf(*key) == entry.fields,
            "a key differs");
  }
  const std::vector<keyspace::SharedIndex>& indexes = keys.layout().databases[db].indexes;
  Require(indexes.size() == model.indexes.size(), "the indexes differ");
  for (const keyspace::SharedIndex& index : indexes) {
    Require(model.indexes.contains(index->name), "the indexes differ");
    WINNOW_TRY(CompareIndex(keys, *index, model));
  }
  return {};
}

}  // namespace

KeyModel::Entry* KeyModel::Database::Find(const std::string& name, std::int64_t now) {
  const auto found = keys.find(name);
  return found == keys.end() || found->second.expires <= now ? nullptr : &found->second;
}

void KeyTraffic::Open(Store& store, bool may_lose) {
  keyspace_ = std::make_unique<keyspace::Keyspace>(store, 1);
  const Sequence recovered = keyspace_->access().Newest().at;
  Require(may_lose || recovered >= acknowledged_, "an acknowledged key was lost");
  acknowledged_ = std::min(acknowledged_, recovered);
  std::erase_if(history_, [&](const Committed& write) { return write.sequence > recovered; });
}

void KeyTraffic::Kill() {
  keyspace_ = nullptr;
  for (Client& client : clients_) client.is_busy = false;
}

void KeyTraffic::Submit(Client& client, const Work& work) {
  client.is_busy = true;
  client.write.work = [&client, work](KeyTransaction& keys) {
    client.effects.clear();
    return work(keys, client.effects);
  };
  client.write.done = [&client, this](const Result<Sequence>& sequence) {
    client.is_busy = false;
    if (!sequence || client.effects.empty()) return;
    const auto later = std::ranges::upper_bound(history_, *sequence, {}, &Committed::sequence);
    history_.insert(later, {*sequence, std::move(client.effects)});
    keyspace_->access().WhenPublished(*sequence,
                                      [this, at = *sequence](const Result<void>& published) {
                                        if (!published) return;
                                        acknowledged_ = std::max(acknowledged_, at);
                                        ++commits_;
                                      });
  };
  keyspace_->committer().Submit(client.write, keyspace_->store().runtime().foreground);
}

void KeyTraffic::Act(Random& random) {
  Client& client = clients_[random.Below(clients_.size())];
  if (client.is_busy) return;
  Submit(client, [seed = random.Next()](KeyTransaction& keys, KeyEffects& effects) -> Result<void> {
    Random own(seed);
    for (std::uint64_t left = 1 + own.Below(3); left > 0; --left)
      WINNOW_TRY(WriteOneKey(keys, own, effects));
    return {};
  });
}

void KeyTraffic::Empty() {
  Submit(clients_[0], [](KeyTransaction& keys, KeyEffects& effects) -> Result<void> {
    effects.emplace_back([](KeyModel& model) { model = {}; });
    WINNOW_TRY(keys.Empty(0));
    return keys.Empty(1);
  });
}

Result<void> KeyTraffic::Compare() {
  return keyspace_->Read([&](KeyTransaction& keys) -> Result<void> {
    Require(keys.sequence() >= acknowledged_, "an acknowledged key is not seen");
    KeyModel model;
    for (const Committed& write : history_) {
      if (write.sequence > keys.sequence()) break;
      for (const Effect& effect : write.effects) effect(model);
    }
    for (Db db = 0; db < model.databases.size(); ++db)
      WINNOW_TRY(CompareDatabase(keys, db, model.databases[db]));
    return {};
  });
}

bool KeyTraffic::is_busy() const { return std::ranges::any_of(clients_, &Client::is_busy); }

bool KeyTraffic::is_filling() const {
  bool found = false;
  Must(keyspace_->Read([&](KeyTransaction& keys) {
    for (const keyspace::Database& database : keys.layout().databases) {
      found |= std::ranges::any_of(database.indexes, &keyspace::Index::is_filling);
    }
    return Result<void>();
  }));
  return found;
}

}  // namespace winnow
