#include "doors/mysql/login.h"

#include "expr/format.h"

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
constexpr std::uint8_t kMoreDataMark = 0x01;
constexpr std::string_view kSha2WantsKey = "\x02";
constexpr std::uint8_t kSha2Accepted = 0x03;
constexpr std::uint8_t kSha2WantsPassword = 0x04;

Failure Refuse(std::string_view why) {
  return Fail(ErrorCode::kInvalidInput, "bad handshake: {}", why);
}

}  // namespace

const crypto::KeyPair& Gate::key() {
  std::call_once(has_key_, [this] { key_.emplace(); });
  return *key_;
}

// The challenge is printable, since some clients treat it as a C string.
Login::Login(Gate& gate, Peer& peer)
    : gate_(gate),
      peer_(peer),
      challenge_(crypto::ToBase64(crypto::RandomBytes(kChallengeBytes / 4 * 3))) {}

std::uint32_t Login::offered() const {
  return kOffered | (peer_.tls() == Tls::kUnavailable ? 0 : kSsl);
}

void Login::Greet(std::string_view version, std::uint32_t connection_id, Status status,
                  Replies replies) const {
  const std::string_view challenge = challenge_;
  MessageWriter message = replies.Message();
  message.Byte(kProtocolVersion).Text(version).Byte(0).Number(connection_id, 4);
  message.Text(challenge.substr(0, 8)).Byte(0).Number(offered(), 2).Byte(kUtf8Collation);
  message.Number(status.flags, 2).Number(offered() >> 16, 2).Byte(kChallengeBytes + 1).Zeros(10);
  message.Text(challenge.substr(8)).Byte(0);
  message.Text(gate_.users().RequireLogin() ? kCachingSha2 : kNative).Byte(0).Finish();
}

Result<Login::Next> Login::Continue(std::string_view message, Replies replies) {
  if (awaited_ == Awaited::kProof) return TakeProof(message, replies);
  if (awaited_ != Awaited::kName) return TakePassword(message, replies);
  FieldReader fields(message);
  const auto wanted = static_cast<std::uint32_t>(fields.Number(4));
  if (fields.ok() && (wanted & kProtocol41) == 0) return Refuse("the client predates MySQL 4.1");
  fields.Text(4 + 1 + 23);  // Its largest packet, its collation, and padding.
  if (fields.ok() && fields.rest().empty() && (wanted & kSsl) != 0 && peer_.tls() != Tls::kOn) {
    if (peer_.tls() == Tls::kUnavailable) return Refuse(kTlsIsUnavailable);
    return Next::kTls;
  }
  if (fields.rest().empty()) return Refuse("the client's reply ends early");
  if (peer_.tls() == Tls::kRequired) return Fail(ErrorCode::kDenied, "{}", kTlsIsRequired);
  capabilities_ = wanted & offered();
  user_ = fields.TextToZero();
  const std::string_view proof = (wanted & kLongAuthData) != 0       ? fields.PackedText()
                                 : (wanted & kSecureConnection) != 0 ? fields.Text(fields.Byte())
                                                                     : fields.TextToZero();
  if ((wanted & kConnectWithDatabase) != 0) database_ = fields.TextToZero();
  const std::string_view method = (wanted & kPluginAuth) != 0 ? fields.TextToZero() : kNative;
  if (!fields.ok()) return Refuse("the client's reply ends early");
  return Begin(method, proof, replies);
}

Result<Login::Next> Login::ChangeUser(FieldReader fields, Replies replies) {
  awaited_ = Awaited::kName;
  user_ = fields.TextToZero();
  const std::string_view proof =
      (capabilities_ & kSecureConnection) != 0 ? fields.Text(fields.Byte()) : fields.TextToZero();
  database_ = fields.TextToZero();
  if (!fields.rest().empty()) fields.Text(2);  // The collation.
  const std::string_view method =
      (capabilities_ & kPluginAuth) != 0 ? fields.TextToZero() : kNative;
  if (!fields.ok()) return Refuse("the change of user ends early");
  return Begin(method, proof, replies);
}

// A client that starts with another method than the greeting's waits for a challenge of its own.
Result<Login::Next> Login::Begin(std::string_view method, std::string_view proof,
                                 Replies& replies) {
  Users& users = gate_.users();
  identity_ = {};
  // The owner who names a user means to be that user.
  if (peer_.nearness() == Nearness::kOwner && users.Find(user_).identity.role == Role::kNone) {
    identity_ = Identity::Owner();
  } else if (!users.RequireLogin()) {
    identity_ = Identity::Anyone();
  }
  const bool is_in = identity_.role != Role::kNone;
  if (method == kCachingSha2) {
    method_ = kCachingSha2;
    return proof.size() == crypto::kDigestBytes ? TakeProof(proof, replies)
                                                : AskFor(kCachingSha2, replies);
  }
  if (is_in) return method == kNative || method.empty() ? Next::kOk : AskFor(kNative, replies);
  if ((capabilities_ & kPluginAuth) != 0) return AskFor(kCachingSha2, replies);
  return Fail(ErrorCode::kDenied, "the client must support {}", kCachingSha2);
}

Login::Next Login::AskFor(std::string_view method, Replies& replies) {
  awaited_ = Awaited::kProof;
  method_ = method;
  replies.Message().Byte(kEofMark).Text(method).Byte(0).Text(challenge_).Byte(0).Finish();
  return Next::kMessage;
}

// The proof is SHA256(password) XOR SHA256(digest | challenge), and is empty for no password.
Result<Login::Next> Login::TakeProof(std::string_view proof, Replies& replies) {
  const bool is_whole = method_ == kCachingSha2 && proof.size() == crypto::kDigestBytes;
  if (identity_.role == Role::kNone) {
    if (!is_whole) return TakePassword({}, replies);
    const Identity claimed = gate_.users().Find(user_).identity;
    const std::optional<std::string> digest = gate_.users().KnownDigest(claimed);
    const std::string mask = crypto::Sha256(digest.value_or("") + challenge_);
    if (!crypto::AreEqual(crypto::Sha256(crypto::Xor(proof, mask)), digest.value_or(""))) {
      awaited_ = Awaited::kPassword;
      replies.Message().Byte(kMoreDataMark).Byte(kSha2WantsPassword).Finish();
      return Next::kMessage;
    }
    identity_ = claimed;
  }
  if (is_whole) replies.Message().Byte(kMoreDataMark).Byte(kSha2Accepted).Finish();
  return Next::kOk;
}

Result<Login::Next> Login::TakePassword(std::string_view message, Replies& replies) {
  if (awaited_ == Awaited::kPassword && message == kSha2WantsKey) {
    awaited_ = Awaited::kEncryptedPassword;
    replies.Message().Byte(kMoreDataMark).Text(gate_.key().public_pem()).Finish();
    return Next::kMessage;
  }
  std::string password;
  if (awaited_ == Awaited::kEncryptedPassword) {
    password = crypto::Xor(gate_.key().Decrypt(message).value_or(""), challenge_);
  } else if (peer_.tls() == Tls::kOn || peer_.nearness() >= Nearness::kLoopback) {
    // MariaDB's client sends it so whenever it has asked for TLS, even if it got none.
    password = message;
  } else if (!message.empty()) {
    return Fail(ErrorCode::kDenied,
                "Access denied: the client sent its password unencrypted; connect with TLS, or "
                "give `mariadb` --skip-ssl, with which it uses the server's RSA key");
  }
  if (password.ends_with('\0')) password.pop_back();
  const std::optional<Identity> proved =
      gate_.users().Verify(user_, password, "MySQL client " + peer_.name());
  if (!proved) {
    return Fail(ErrorCode::kDenied, "Access denied for user {} (using password: {})",
                QuotedExcerpt(user_), message.empty() ? "NO" : "YES");
  }
  identity_ = *proved;
  return Next::kOk;
}

}  // namespace winnow::mysql
