// What a client gets only from another machine, which no socket of a test can be.
#include <gmock/gmock.h>

#include "access/users_file.h"
#include "fuzz/framing.h"
#include "fuzz/sandbox.h"
#include "support/check.h"
#include "support/temporary_folder.h"

namespace winnow::fuzz {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

TEST(FromAnotherMachine, AnyHostNameGetsMetricsButNotTheTextOfStatements) {
  Sandbox sandbox(std::chrono::minutes(2));
  const auto get = [&](std::string_view path, std::string_view host) {
    return sandbox.TalkFromAfar(Protocol::kHttp,
                                fmt::format("GET {} HTTP/1.1\r\nHost: {}\r\n\r\n", path, host));
  };
  EXPECT_THAT(get("/metrics", "db.example"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(get("/status", "db.example"), StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(get("/status", "192.0.2.7:9308"), StartsWith("HTTP/1.1 200"));
}

TEST(FromAnotherMachine, AnUnencryptedMysqlPasswordIsRefusedThoughItIsRight) {
  const TemporaryFolder folder;
  Must(EditUsers(folder / ".", [](UserList& users) {
    users["user"] = {Role::kAdmin, Verifier::Of("threshing floor")};
    return Result<void>();
  }));
  const std::string bytes =
      MysqlLogin() + MysqlPacket(std::string(32, 'p'), 3) + MysqlPacket("threshing floor", 5);
  EXPECT_THAT(Sandbox(std::chrono::minutes(2)).TalkFromAfar(Protocol::kMysql, bytes, folder / "."),
              HasSubstr("the client sent its password unencrypted"));
}

}  // namespace
}  // namespace winnow::fuzz
