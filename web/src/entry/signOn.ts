import { api } from "../api/client";
import { translated } from "../i18n";
import { served } from "../lib/served";

const RETURN_TO = "quoth.return-to";

export const signOnLabel = (name: string) =>
  translated(`Sign in with ${name || "single sign-on"}`, name ? `用 ${name} 登录` : "单点登录");

export const startSignOn = async () => leaveFor((await api("start_sign_on", {})).url);

/** The place to come back to stays in this tab, so a share link's secret reaches neither server nor provider. */
export function leaveFor(url: string) {
  sessionStorage.setItem(
    RETURN_TO,
    location.pathname.slice(served.prefix.length) + location.search + location.hash,
  );
  location.assign(url);
}

export function returnPath() {
  // A path that starts with two slashes would name another site.
  return (sessionStorage.getItem(RETURN_TO) ?? "").replace(/^[/\\]*/, "/");
}

export const forgetReturnPath = () => sessionStorage.removeItem(RETURN_TO);
