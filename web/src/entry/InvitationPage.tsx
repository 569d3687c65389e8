import { useLocation, useNavigate } from "react-router";

import { api, isRefusal } from "../api/client";
import { useApi } from "../api/queries";
import { t } from "../i18n";
import { signedIn, useSession } from "../shell/session";
import { Form, type Values } from "../ui/Form";
import { Loaded, Loading } from "../ui/Loaded";
import { Entry, NameField, NewPasswordField } from "./Entry";
import { SpentLink } from "./PasswordPage";
import { SignInForm, SignOnButton } from "./SignInPage";

export function InvitationPage() {
  const [token, navigate, session] = [useLocation().hash.slice(1), useNavigate(), useSession()];
  const invitation = useApi("inspect_invitation", { body: { token } }, { staleTime: Infinity });
  const accept = async ({ text }: Values) => {
    const account = invitation.data?.has_account ? {} : { name: text("name"), password: text("password") };
    const me = await api("accept_invitation", { body: { token, ...account } });
    await navigate(`/w/${invitation.data?.workspace_id ?? ""}`, { replace: true });
    signedIn(me);
  };
  if (isRefusal(invitation.error)) return <SpentLink hint={t.entry.spentInvitation} />;
  if (session.isPending) return <Loading />;
  return (
    <Loaded query={invitation}>
      {({ email, workspace, has_account }) => (
        <Entry title={t.entry.joinTitle(workspace)} hint={t.entry.invitedAs(email)}>
          {!session.data && <SignOnButton />}
          {has_account && session.data?.email !== email ? (
            <SignInForm email={email} />
          ) : (
            <Form submit={t.entry.join} action={accept} refreshes={false}>
              {!has_account && <NameField />}
              {!has_account && <NewPasswordField />}
            </Form>
          )}
        </Entry>
      )}
    </Loaded>
  );
}
