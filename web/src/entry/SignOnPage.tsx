import { useEffect, useRef } from "react";
import { Link, useNavigate, useSearchParams } from "react-router";

import { api, ApiError } from "../api/client";
import { useAction } from "../api/queries";
import { t, translated } from "../i18n";
import { signedIn, useSession } from "../shell/session";
import { Loading } from "../ui/Loaded";
import { ProblemNotice } from "../ui/Notice";
import { Entry } from "./Entry";
import { forgetReturnPath, returnPath } from "./signOn";

const words = translated(
  { title: "You were not signed in", back: "Go back" },
  { title: "未能登录", back: "返回" },
);

// In English, the server's own words are shown.
Object.assign(
  t.problems,
  translated<object>(
    {
      sign_on_denied: {
        cause: "The sign-on provider did not let you in.",
        remedy: "Try again, or ask whoever runs it.",
      },
    },
    {
      sign_on_denied: { cause: "登录服务没有放行。", remedy: "请重试，或联系其管理员。" },
      sign_on_expired: { cause: "这次登录不是在本浏览器发起的，或已超时。", remedy: "请重新开始。" },
      sign_on_failed: { cause: "登录服务的答复未被接受。", remedy: "请重试；如仍失败，请联系服务器管理员。" },
      sign_on_unreachable: { cause: "无法连接登录服务。", remedy: "请稍后重试。" },
      sign_on_mismatch: {
        cause: "你在登录服务使用的不是这个账号。",
        remedy: "请使用相同的邮箱，或先退出登录。",
      },
      email_unverified: { cause: "登录服务没有提供已验证的邮箱。", remedy: "请先在那里验证邮箱。" },
      groups_left_out: {
        cause: "你所在的组太多，登录服务没有提供组信息。",
        remedy: "请其管理员只发送分配给 Quoth 的组。",
      },
      domain_not_allowed: { cause: "该邮箱不能在这里登录。", remedy: "请使用工作账号。" },
      account_exists: {
        cause: "该邮箱在这里已有账号。",
        remedy: "请先用密码登录，再在账号页面关联单点登录。",
      },
      account_deactivated: { cause: "该账号已停用。", remedy: "请联系管理员。" },
    },
  ),
);

/** Where the provider sends people back to. */
export default function SignOnPage() {
  const [[params], navigate, session] = [useSearchParams(), useNavigate(), useSession()];
  const { mutate, error } = useAction(
    async () => {
      const [code, state] = [params.get("code"), params.get("state")];
      if (!code || !state) throw new ApiError(403, { code: "sign_on_denied", message: "", remedy: "" });
      signedIn(await api("finish_sign_on", { body: { code, state } }));
      await navigate(returnPath(), { replace: true });
      forgetReturnPath();
    },
    { inline: true, refreshes: false },
  );
  // A code works once. It waits for the session, whose CSRF token shows who is connecting their account.
  const hasSent = useRef(false);
  useEffect(() => {
    if (session.isPending || hasSent.current) return;
    hasSent.current = true;
    mutate();
  }, [session.isPending, mutate]);
  if (!error) return <Loading />;
  return (
    <Entry title={words.title}>
      <ProblemNotice problem={error} />
      <Link className="button primary" to={returnPath()} replace>
        {words.back}
      </Link>
    </Entry>
  );
}
