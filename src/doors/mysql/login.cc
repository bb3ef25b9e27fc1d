#include "doors/mysql/login.h"

#include <random>
#include <utility>

namespace winnow::mysql {
namespace {

constexpr std::uint32_t kOffered = kLongPassword | kFoundRows | kLongFlag | kConnectWithDatabase |
                                   kProtocol41 | kTransactions | kSecureConnection |
                                   kMultiStatements | kMultiResults | kPreparedMultiResults |
                                   kPluginAuth | kConnectAttributes | kLongAuthData | kDeprecateEof;

constexpr std::uint8_t kProtocolVersion = 10;
constexpr std::size_t kChallengeBytes = 20;
constexpr std::string_view kNative = "mysql_native_password";
constexpr std::string_view kCachingSha2 = "caching_sha2_password";
constexpr std::size_t kSha2ProofBytes = 32;
constexpr std::string_view kSha2Accepted = "\x01\x03";

Failure Refuse(std::string_view why) {
  return Fail(ErrorCode::kInvalidInput, "bad handshake: {}", why);
}

}  // namespace

Login::Login() {
  // Printable, since some clients treat it as a C string.
  std::random_device device;
  std::uniform_int_distribution<int> letter('!', '~');
  while (challenge_.size() < kChallengeBytes) challenge_ += static_cast<char>(letter(device));
}

void Login::Greet(std::string_view version, std::uint32_t connection_id, Status status,
                  Replies replies) const {
  const std::string_view challenge = challenge_;
  MessageWriter message = replies.Message();
  message.Byte(kProtocolVersion).Text(version).Byte(0).Number(connection_id, 4);
  message.Text(challenge.substr(0, 8)).Byte(0).Number(kOffered, 2).Byte(kUtf8Collation);
  message.Number(status.flags, 2).Number(kOffered >> 16, 2).Byte(kChallengeBytes + 1).Zeros(10);
  message.Text(challenge.substr(8)).Byte(0).Text(kNative).Byte(0).Finish();
}

Result<bool> Login::Continue(std::string_view message, Replies replies) {
  if (!asked_for_.empty()) return Authenticate(asked_for_, message, replies);
  FieldReader fields(message);
  const auto wanted = static_cast<std::uint32_t>(fields.Number(4));
  if (fields.ok() && (wanted & kProtocol41) == 0) return Refuse("the client predates MySQL 4.1");
  fields.Text(4 + 1 + 23);  // Its largest packet, its collation, and padding.
  if (fields.ok() && fields.rest().empty() && (wanted & kSsl) != 0) {
    return Refuse("this server has no TLS");
  }
  if (fields.rest().empty()) return Refuse("the client's reply ends early");
  capabilities_ = wanted & kOffered;
  fields.TextToZero();  // The user.
  const std::string_view proof = (wanted & kLongAuthData) != 0       ? fields.PackedText()
                                 : (wanted & kSecureConnection) != 0 ? fields.Text(fields.Byte())
                                                                     : fields.TextToZero();
  if ((wanted & kConnectWithDatabase) != 0) database_ = fields.TextToZero();
  const std::string_view method = (wanted & kPluginAuth) != 0 ? fields.TextToZero() : kNative;
  if (!fields.ok()) return Refuse("the client's reply ends early");
  return Authenticate(method, proof, replies);
}

Result<bool> Login::ChangeUser(FieldReader fields, Replies replies) {
  fields.TextToZero();  // The user.
  const std::string_view proof =
      (capabilities_ & kSecureConnection) != 0 ? fields.Text(fields.Byte()) : fields.TextToZero();
  database_ = fields.TextToZero();
  if (!fields.rest().empty()) fields.Text(2);  // The collation.
  const std::string_view method =
      (capabilities_ & kPluginAuth) != 0 ? fields.TextToZero() : kNative;
  if (!fields.ok()) return Refuse("the change of user ends early");
  return Authenticate(method, proof, replies);
}

bool Login::Authenticate(std::string_view method, std::string_view proof, Replies& replies) {
  const bool was_asked = !std::exchange(asked_for_, {}).empty();
  if (method == kCachingSha2 && proof.size() == kSha2ProofBytes) {
    replies.Message().Text(kSha2Accepted).Finish();
    return true;
  }
  if (was_asked || method == kNative || method.empty()) return true;
  // A client that starts with another method than the greeting's waits for a challenge of its own.
  // MySQL 9's may lack the native method, so it keeps the one that it has.
  asked_for_ = method == kCachingSha2 ? kCachingSha2 : kNative;
  replies.Message().Byte(kEofMark).Text(asked_for_).Byte(0).Text(challenge_).Byte(0).Finish();
  return false;
}

}  // namespace winnow::mysql
