// Faults that no checksum shows: each file is whole, and an index disagrees with its rows.
#include "check/check.h"

#include <gmock/gmock.h>

#include "keyspace/hash_body.h"
#include "keyspace/keyspace.h"
#include "store/manifest.h"
#include "support/test_store.h"

namespace winnow::check {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> FaultsOf(TestStore& db) {
  db.Kill();
  return Must(CheckFolder(db.world().get(), "db", 1)).faults;
}

class TwoSegments : public testing::Test {
 protected:
  TwoSegments() {
    Column text = NewColumn("text", Type::kString);
    text.analyzer.emplace();
    db_.Create(NewSchema({NewColumn("id", Type::kInt), text, NewVectorColumn("v", 2)}));
    for (const int first : {0, 10}) {
      std::vector<Row> rows;
      for (int id = first; id < first + 10; ++id) {
        const std::array vector = {static_cast<float>(id), 1.0F};
        rows.push_back(
            {Value::Int(id), Value::String(fmt::format("word w{}", id)), Value::Vector(vector)});
      }
      Must(db_.Put(rows));
      db_.Flush();
    }
    db_.Settle();
    db_.Kill();
    manifest_ = Must(ReadManifest(db_.files(), "db"));
  }

  SegmentFiles& segment(std::size_t i) {
    return manifest_.tables.begin()->second.segments.at(i).files;
  }

  std::vector<std::string> Faults() {
    Must(StageManifest(db_.files(), "db", manifest_));
    Must(InstallManifest(db_.files(), "db"));
    return FaultsOf(db_);
  }

  TestStore db_{StoreOptions{.merges = false}};
  Manifest manifest_;
};

TEST_F(TwoSegments, AreSound) { EXPECT_THAT(Faults(), IsEmpty()); }

TEST_F(TwoSegments, HaveEachOthersWords) {
  std::swap(segment(0).words, segment(1).words);
  const auto fault = HasSubstr(".words is damaged: it does not have the words of column 'text'");
  EXPECT_THAT(Faults(), ElementsAre(fault, fault));
}

TEST_F(TwoSegments, HaveEachOthersCodes) {
  std::swap(segment(0).vectors[0].codes, segment(1).vectors[0].codes);
  const auto fault = HasSubstr(".codes is damaged: 10 of its codes are not those of the vectors");
  EXPECT_THAT(Faults(), ElementsAre(fault, fault));
}

TEST_F(TwoSegments, HaveTheSameKeys) {
  segment(1) = segment(0);
  EXPECT_THAT(Faults(), Contains(HasSubstr("the row with key '0' is there twice")));
}

class AnIndexOfKeys : public testing::Test {
 protected:
  AnIndexOfKeys() {
    keyspace::Keyspace keys(*db_.operator->(), 1);
    Write(keys, [](keyspace::KeyTransaction& writes) {
      keyspace::IndexSpec spec;
      spec.name = "i";
      spec.prefixes = {"k"};
      keyspace::FieldSpec& field = spec.fields.emplace_back();
      field.identifier = field.alias = "n";
      field.type = keyspace::FieldType::kNumeric;
      return writes.CreateIndex(0, spec);
    });
    Write(keys, [](keyspace::KeyTransaction& writes) {
      keyspace::HashFields hash{std::string_view()};
      hash.Set("n", "1");
      return writes.Put(0, "k", {keyspace::KeyKind::kHash, kNever, hash.Encode()});
    });
    db_.world().RunFor(std::chrono::seconds(5));
  }

  void Write(keyspace::Keyspace& keys,
             const std::function<Result<void>(keyspace::KeyTransaction&)>& work) {
    bool is_done = false;
    keyspace::KeyWrite write;
    write.work = work;
    write.done = [&](const Result<Sequence>& outcome) { is_done = outcome.has_value(); };
    keys.committer().Submit(write, db_->runtime().foreground);
    db_.world().RunUntil([&] { return is_done; });
  }

  // Changes the index's row behind the keyspace's back.
  std::vector<std::string> FaultsAfter(const std::function<void(Operation&)>& change) {
    Must(db_.Open());
    {
      const TableView index = db_.View("i");
      std::array<Operation, 1> operations;
      operations[0].table = index.definition;
      operations[0].key = Value::String("k");
      operations[0].row = db_.Rows("i").at(0);
      change(operations[0]);
      LogRecord record;
      Must(db_->Keep().Commit(operations, record));
      Must(db_->Keep().Sync());
    }
    return FaultsOf(db_);
  }

  TestStore db_;
};

TEST_F(AnIndexOfKeys, IsSound) {
  EXPECT_THAT(FaultsAfter([](Operation&) {}), IsEmpty());
}

TEST_F(AnIndexOfKeys, HasAnotherValue) {
  EXPECT_THAT(FaultsAfter([](Operation& put) { put.row[1] = Value::Double(2); }),
              ElementsAre(HasSubstr("'k' differs from its key in 'n'")));
}

TEST_F(AnIndexOfKeys, HasARowWithNoKey) {
  EXPECT_THAT(FaultsAfter([](Operation& put) { put.row[0] = Value::String("k2"); }),
              ElementsAre(HasSubstr("1 of its rows have no key")));
}

TEST_F(AnIndexOfKeys, LacksARow) {
  EXPECT_THAT(FaultsAfter([](Operation& put) { put.kind = Operation::Kind::kDelete; }),
              ElementsAre(HasSubstr("'k' is missing")));
}

}  // namespace
}  // namespace winnow::check
