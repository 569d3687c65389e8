import { useEffect, useRef } from "react";
import { Link, useNavigate, useParams, useSearchParams } from "react-router";

import { api, ApiError } from "../api/client";
import { useAction } from "../api/queries";
import { forgetReturnPath, returnPath } from "../entry/signOn";
import { t, translated } from "../i18n";
import { Loading } from "../ui/Loaded";
import { ProblemNotice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { toast } from "../ui/Toasts";
import { hostName } from "./start";
import { words } from "./words";

// In English, the server's own words are shown.
Object.assign(
  t.problems,
  translated<object>(
    { linking_denied: { cause: "The host did not confirm your account.", remedy: "Try again." } },
    {
      linking_denied: { cause: "托管平台没有确认你的账号。", remedy: "请重试。" },
      linking_expired: { cause: "这次关联不是在本浏览器发起的，或已超时。", remedy: "请重新开始。" },
      account_taken: {
        cause: "该账号已被这里的另一个人关联。",
        remedy: "请在该平台退出并改用自己的账号，或请对方在账号页面取消关联。",
      },
    },
  ),
);

/** Where a host sends people back to. */
export default function LinkAccountPage() {
  const [[params], navigate, host_name] = [useSearchParams(), useNavigate(), useParams().host ?? ""];
  const { mutate, error } = useAction(
    async () => {
      const [code, state] = [params.get("code"), params.get("state")];
      if (!code || !state) throw new ApiError(403, { code: "linking_denied", message: "", remedy: "" });
      const { host, login } = await api("finish_linking", { body: { host_name, code, state } });
      // The browser may have been signed in there as someone else, which they should notice.
      toast(words.linkedAs(login, hostName(host)));
      await navigate(returnPath(), { replace: true });
      forgetReturnPath();
    },
    { inline: true },
  );
  // A code works once.
  const hasSent = useRef(false);
  useEffect(() => {
    if (hasSent.current) return;
    hasSent.current = true;
    mutate();
  }, [mutate]);
  if (!error) return <Loading />;
  const back = (
    <Link className="button plain" to={returnPath()} replace>
      {words.back}
    </Link>
  );
  return (
    <Page title={words.failed}>
      <ProblemNotice problem={error} action={back} />
    </Page>
  );
}
