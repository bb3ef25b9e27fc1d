#include "server/settings.h"

#include <gmock/gmock.h>

#include <fstream>

#include "support/check.h"
#include "support/temporary_folder.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

Result<Settings> Parse(std::string_view text) {
  WINNOW_ASSIGN(const std::vector<ConfigSection> sections, ParseConfig(text, "f"));
  return SettingsOf(sections, "f");
}

Result<Settings> Searchd(std::string_view lines) {
  return Parse(fmt::format("searchd {{\n{}\n}}\n", lines));
}

std::vector<std::string> Addresses(const Settings& settings,
                                   std::vector<ListenAddress> Settings::* door = &Settings::mysql) {
  std::vector<std::string> all;
  all.reserve((settings.*door).size());
  for (const ListenAddress& one : settings.*door) {
    all.push_back((one.path.empty() ? fmt::format("{} {}", one.host, one.port) : one.path) +
                  (one.unlimited ? " vip" : ""));
  }
  return all;
}

TEST(Settings, AreTheSameHoweverTheFileWasSaved) {
  for (const std::string_view text : {
           "searchd {\n  data_dir = /a b#c\n  threads = 3\n}\n",
           "\xef\xbb\xbfsearchd {\r\n  data_dir = /a b \t\r\n  threads = 3\r\n}",
           "searchd {\r  data_dir = /a b\r  threads = 3\r}\r",
           "# threads = 9 \\\n\nSEARCHD # {\n{\n\tData_Dir=/a b\n\tthreads\t=\t3 # }\n}# end",
           "searchd {\n data_dir = /a \\\r\nb\n threads = \\  # why\n   3\n}",
           "searchd { threads = 3\n data_dir = /a b\n}",
           "source a : b {\n q = '}' \\\n FROM t\n}\nsearchd { threads=3\ndata_dir=/a b\n}",
           "indexer\n{\n}\nsearchd {\n threads = 3\n data_dir = /a b\n} common {}",
       }) {
    const Settings settings = Must(Parse(text));
    EXPECT_EQ(settings.data_dir, "/a b") << text;
    EXPECT_EQ(settings.threads, 3) << text;
  }
  EXPECT_EQ(Must(Parse("searchd { data_dir = /a\\#b }")).data_dir, "/a#b");
}

TEST(Settings, TakeEachKey) {
  const Settings settings = Must(Searchd(
      "log = l\npid_file = p\nbinlog_flush = 2\nmax_packet_size = 32M\nmemory_limit = 2 GiB\n"
      "mysql_version_string = 5.7.1\nauto_optimize = 0\naccess_columnar_attrs = mmap\n"
      "max_connections = 7\nnetwork_timeout = 250ms\nlock_wait_timeout = 2m"));
  EXPECT_EQ(settings.log, "l");
  EXPECT_EQ(settings.pid_file, "p");
  EXPECT_EQ(settings.store.durability, Durability::kSecond);
  EXPECT_EQ(settings.sql.request_bytes_max, 32 << 20);
  EXPECT_EQ(settings.memory_bytes, std::size_t{2} << 30);
  EXPECT_EQ(settings.sql.version, "5.7.1");
  EXPECT_FALSE(settings.store.merges);
  EXPECT_EQ(settings.network.connections_max, 7);
  EXPECT_EQ(settings.network.handshake_time_max, 250ms);
  EXPECT_EQ(settings.store.lock_wait_max, 120s);
  EXPECT_THAT(settings.warnings, ElementsAre());
  EXPECT_THAT(Addresses(settings), ElementsAre("127.0.0.1 9306"));
  EXPECT_THAT(Addresses(settings, &Settings::http), ElementsAre("127.0.0.1 9308"));
  EXPECT_THAT(Addresses(settings, &Settings::postgres), ElementsAre("127.0.0.1 9432"));
  EXPECT_EQ(Must(Searchd("binlog_flush = 1")).store.durability, Durability::kSync);
}

TEST(Settings, ListenOnlyWhereTheFileSaysMysqlOrHttp) {
  const Settings settings =
      Must(Searchd("listen = 9312\nlisten = 9307:mysql41\nlisten = localhost:9308:http\n"
                   "listen = [::1]:1:MySQL_vip\nlisten = /run/w.sock:mysql\n"
                   "listen = 127.0.0.1:9315-9325:replication\nlisten = /run/api.sock"));
  EXPECT_THAT(Addresses(settings), ElementsAre("127.0.0.1 9307", "::1 1 vip", "/run/w.sock"));
  EXPECT_THAT(Addresses(settings, &Settings::http), ElementsAre("localhost 9308"));
  EXPECT_THAT(Addresses(settings, &Settings::postgres), ElementsAre());
  EXPECT_THAT(settings.warnings,
              ElementsAre(HasSubstr("f, line 2: listen: 9312 is not served"),
                          HasSubstr("line 3: listen: with no host, port 9307 is on loopback only"),
                          HasSubstr("line 7"), HasSubstr("line 8")));
}

TEST(Settings, RefuseWhatTheyCannotHonour) {
  const std::vector<std::pair<std::string_view, std::string_view>> lines = {
      {"thread = 2", "f, line 2: thread: searchd has no such key"},
      {"threads = 2\n\nthreads = 3", "line 4: threads: line 2 has set it already"},
      {"threads = -1", "'-1' is not a whole number from 0 to 1024"},
      {"threads = 2;", "'2;' is not a whole number"},
      {"threads = 99999999999999999999999", "is not a whole number"},
      {"threads 2", "line 2: expected key = value, not 'threads 2'"},
      {"max_packet_size = 1.5M", "'1.5M' is not a size from 1K to 1G"},
      {"max_packet_size = 17179869185G", "is not a size"},
      {"memory_limit = 1M", "from 16M"},
      {"network_timeout = 5 parsecs", "is not a time"},
      {"auto_optimize = 2", "neither 1 nor 0"},
      {"data_dir =", "data_dir: it has no value"},
      {"data_dir = \"/a\"", "without quotes"},
      {"data_dir = ~/db", "are not expanded"},
      {"log = $HOME/log", "are not expanded"},
      {"pid_file = /a;", "runs to the end of its line"},
      {"data_dir = /a // mine", "runs to the end of its line"},
      {"data_dir = /a log = /b", "runs to the end of its line"},
      {"listen =", "listen: '' is not like"},
      {"listen = 65536:mysql", "from 1 to 65535"},
      {"listen = 9306:mysq", "is not like"},
      {"listen = 9306:mysql_readonly", "read-only listener is not supported"},
      {"ssl_ca = a.pem", "line 2: ssl_ca: not supported: clients log in by password"},
      {"ssl_required = yes", "is not never, remote or always"},
      {"max_nesting = 201", "from 16 to 200"},
      {"timezone = Asia/Tokyo", "times are in UTC"},
      {"collation_server = binary", "compare without case"},
      {"access_columnar_attrs = mlock", "neither mmap nor file"},
  };
  const std::vector<std::pair<std::string_view, std::string_view>> files = {
      {"", "f has no searchd section"},
      {"threads = 2", "line 1: expected a section"},
      {"\nsearchd {\nthreads = 2", "line 2: the section 'searchd' has no closing brace"},
      {"searchd {\n}\n}", "line 3: expected a section"},
      {"searchd {}\nsearchd {}", "line 2: there is a searchd section already"},
      {"searchd {}\ntable t {\ntype = rt\n}", "line 2: a table cannot be defined in this file"},
      {"serchd {}", "unknown section 'serchd'"},
      {"common {\njson_autoconv_numbers = 1\n}", "JSON is stored as it is given"},
      {"common {\nthreads = 1\n}", "common has no such key"},
      {"#!/bin/sh\necho", "this is a script"},
      {std::string_view("\xff\xfes\0e\0", 6), "save it as UTF-8"},
  };
  const auto why = [](const Result<Settings>& result) {
    return result ? "" : result.error().message;
  };
  for (const auto& [text, part] : lines) EXPECT_THAT(why(Searchd(text)), HasSubstr(part));
  for (const auto& [text, part] : files) EXPECT_THAT(why(Parse(text)), HasSubstr(part));
  EXPECT_EQ(Must(Searchd("timezone = UTC\nauth = 0\nqcache_max_bytes = 0")).warnings.size(), 2);
}

TEST(Settings, FlagsOverrideTheFile) {
  const TemporaryFolder folder;
  ServerFlags flags;
  flags.config = folder / "conf";
  std::ofstream(*flags.config) << "searchd {\ndata_dir = a\nthreads = 3\nbinlog_flush = 2\n"
                                  "listen = h:1:mysql\nlisten = i:1:mysql\nlisten = /s:mysql\n}";
  EXPECT_THAT(Addresses(Must(ResolveSettings(flags))), ElementsAre("h 1", "i 1", "/s"));
  flags.bind = "j";
  EXPECT_THAT(Addresses(Must(ResolveSettings(flags))), ElementsAre("j 1", "/s"));
  flags.bind.reset();
  flags.mysql_port = {false, 2};
  EXPECT_THAT(Addresses(Must(ResolveSettings(flags))), ElementsAre("/s", "h 2"));
  flags.mysql_port = {true, 0};
  EXPECT_THAT(Addresses(Must(ResolveSettings(flags)), &Settings::http), ElementsAre());
  flags.http_port = {false, 3};
  flags.data_dir = "b";
  flags.durability = Durability::kSync;
  const Settings settings = Must(ResolveSettings(flags));
  EXPECT_THAT(Addresses(settings), ElementsAre("/s"));
  EXPECT_THAT(Addresses(settings, &Settings::http), ElementsAre("127.0.0.1 3"));
  EXPECT_EQ(settings.data_dir, "b");
  EXPECT_EQ(settings.store.durability, Durability::kSync);
  EXPECT_EQ(settings.threads, 3);
}

}  // namespace
}  // namespace winnow
