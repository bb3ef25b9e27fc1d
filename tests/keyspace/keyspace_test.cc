#include "keyspace/keyspace.h"

#include <gtest/gtest.h>

#include "support/test_store.h"

namespace winnow::keyspace {
namespace {

using Work = std::function<Result<void>(KeyTransaction&)>;

class StoredKeys : public testing::Test {
 protected:
  static StoreOptions Small() {
    StoreOptions options;
    options.log_file_bytes = 40'000;
    options.tail_bytes_max = 50'000;
    return options;
  }

  // All are prepared before any is committed.
  void WriteTogether(const std::vector<Work>& works) {
    std::deque<KeyWrite> writes;
    std::size_t done = 0;
    for (const Work& work : works) {
      KeyWrite& write = writes.emplace_back();
      write.work = work;
      write.done = [&](const Result<Sequence>& outcome) { done += outcome ? 1 : 0; };
      keys_.committer().Submit(write, store_->runtime().foreground);
    }
    store_.world().RunUntil([&] { return done == works.size(); });
    Must(store_->Keep().Sync());
  }

  static Work Appending(const std::string& name) {
    return [name](KeyTransaction& keys) -> Result<void> {
      WINNOW_ASSIGN(const Key* old, keys.Read(0, name));
      return keys.Put(0, name, {KeyKind::kString, kNever, (old != nullptr ? old->body : "") + "x"});
    };
  }

  void PutLarge(const std::string& name, char filler) {
    WriteTogether({[&](KeyTransaction& keys) {
      return keys.Put(0, name, {KeyKind::kString, kNever, std::string(4000, filler)});
    }});
    store_.world().RunFor(std::chrono::milliseconds(100));
  }

  std::string BodyOf(const std::string& name) {
    std::string body;
    Must(keys_.Read([&](KeyTransaction& keys) {
      body = Must(keys.Read(0, name))->body;
      return Result<void>();
    }));
    return body;
  }

  std::size_t FolderBytes() {
    store_.world().RunFor(std::chrono::minutes(1));
    std::size_t bytes = 0;
    for (const auto& [path, contents] : store_.files().AllContents()) bytes += contents.size();
    return bytes;
  }

  TestStore store_{Small()};
  Keyspace keys_{*store_.operator->(), 1};
};

TEST_F(StoredKeys, ThatDifferShareARecordAndOneThatIsStaleRunsAgain) {
  WriteTogether({Appending("first")});
  const CommitCounters before = keys_.committer().counters();
  WriteTogether({Appending("a"), Appending("b"), Appending("c")});
  EXPECT_EQ(keys_.committer().counters().groups, before.groups + 1);
  EXPECT_EQ(keys_.committer().counters().reruns, before.reruns);
  WriteTogether({Appending("a"), Appending("a"), Appending("a")});
  EXPECT_EQ(keys_.committer().counters().reruns, before.reruns + 2);
  EXPECT_EQ(BodyOf("a"), "xxxx");
}

TEST_F(StoredKeys, ThatAreWrittenBeforeASwapOrAnEmptyingAreCheckedToo) {
  WriteTogether({Appending("a")});
  std::string seen;
  for (const bool swaps : {true, false}) {
    WriteTogether({Appending("a"), [&](KeyTransaction& keys) -> Result<void> {
                     seen = Must(keys.Read(0, "a"))->body;
                     WINNOW_TRY(swaps ? keys.Swap(0, 1) : keys.Empty(0));
                     return keys.Put(0, "a", {KeyKind::kString, kNever, "x"});
                   }});
    EXPECT_EQ(seen, "xx");
  }
}

TEST_F(StoredKeys, OverwrittenTenTimesTakeAtMostTwiceTheRoom) {
  constexpr std::size_t kKeys = 200;
  std::vector<char> fillers(kKeys, 'a');
  for (std::size_t key = 0; key < kKeys; ++key) PutLarge(std::to_string(key), 'a');
  const std::size_t first = FolderBytes();
  Random random(1);
  for (std::size_t i = 0; i < 10 * kKeys; ++i) {
    const std::size_t key = random.Below(kKeys);
    PutLarge(std::to_string(key), fillers[key] = static_cast<char>('a' + i % 26));
  }
  EXPECT_LE(FolderBytes(), 2 * first);
  for (std::size_t key = 0; key < kKeys; ++key) {
    EXPECT_EQ(BodyOf(std::to_string(key)), std::string(4000, fillers[key]));
  }
}

}  // namespace
}  // namespace winnow::keyspace
