#include "fuzz/sandbox.h"

#include <gmock/gmock.h>

#include "support/check.h"

namespace winnow::fuzz {
namespace {

// That a fuzzer would be told of it, and that `winnow check` sees what no checksum shows.
TEST(Sandbox, ReportsARowThatHasLeftItsUniqueIndexBehind) {
  Sandbox sandbox(std::chrono::minutes(2));
  {
    const std::shared_ptr<Transaction> transaction = sandbox.store().Begin();
    const auto statement = [&]() -> Result<void> {
      WINNOW_ASSIGN(const Table table, transaction->OpenForWriting("a"));
      WINNOW_TRY(transaction->Delete(table, Value::Int(2)));
      return {};
    };
    Must(Await([&](Done done) { transaction->Run(statement, std::move(done)); }));
    Must(Await([&](Done done) { transaction->Commit(std::move(done)); }));
  }
  EXPECT_THAT([&] { sandbox.Reset(true); },
              testing::ThrowsMessage<std::runtime_error>(
                  testing::HasSubstr("index 'a_s_key' is damaged: 1 of its entries have no row")));
}

}  // namespace
}  // namespace winnow::fuzz
