//! Headless Chromium, driven over the DevTools protocol's pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(120);
const OPTIONS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
];

pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    events: Vec<Value>,
    session: Option<Value>,
    last_id: u64,
    _profile: TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let chromium = super::chromium::find().expect("Chromium is missing; `cargo xtask test --setup` installs it");
        let profile = TempDir::new().unwrap();
        // The protocol wants descriptors 3 and 4, which only a shell can set up without `unsafe`.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#, "sh"])
            .arg(chromium)
            .args(OPTIONS)
            .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (sender, messages) = channel();
        let output = BufReader::new(process.stdout.take().unwrap());
        std::thread::spawn(move || {
            output
                .split(0)
                .map_while(Result::ok)
                .try_for_each(|bytes| sender.send(serde_json::from_slice(&bytes).unwrap()).ok())
        });
        let mut browser = Self { process, messages, events: Vec::new(), session: None, last_id: 0, _profile: profile };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let session = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.session = Some(session["sessionId"].clone());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.process.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut message = self.receive();
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn receive(&self) -> Value {
        self.messages.recv_timeout(PATIENCE).expect("Chromium did not answer")
    }

    pub fn open(&mut self, page: &Path) {
        let loader =
            self.call("Page.navigate", json!({"url": format!("file://{}", page.display())}))["loaderId"].take();
        self.call("Page.setLifecycleEventsEnabled", json!({"enabled": true}));
        let is_loaded = |event: &Value| event["params"]["name"] == "load" && event["params"]["loaderId"] == loader;
        while !self.events.iter().any(is_loaded) {
            self.events.push(self.receive());
        }
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let mut answer = self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}));
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    /// The text of the matching elements that are shown, joined by `|`.
    pub fn shown(&mut self, selector: &str) -> String {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts =
            self.evaluate(&format!("{all}.filter(e => e.getClientRects().length).map(e => e.textContent).join('|')"));
        texts.as_str().unwrap().into()
    }

    pub fn click(&mut self, selector: &str) {
        let corner =
            self.evaluate(&format!("document.querySelector({}).getBoundingClientRect().toJSON()", json!(selector)));
        let [x, y] = ["x", "y"].map(|axis| corner[axis].as_f64().unwrap() + 8.0);
        for kind in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}),
            );
        }
    }

    pub fn press(&mut self, (key, code): (&str, u32)) {
        for kind in ["rawKeyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": key, "windowsVirtualKeyCode": code}));
        }
    }

    /// Whatever reached the console, and any request that failed or was not for a file.
    pub fn complaints(&self) -> Vec<&Value> {
        let is_complaint = |event: &&Value| match event["method"].as_str().unwrap_or_default() {
            "Log.entryAdded" | "Runtime.exceptionThrown" | "Runtime.consoleAPICalled" | "Network.loadingFailed" => true,
            "Network.requestWillBeSent" => {
                let url = event["params"]["request"]["url"].as_str().unwrap();
                !url.starts_with("file:") && !url.starts_with("data:")
            }
            _ => false,
        };
        self.events.iter().filter(is_complaint).collect()
    }
}

impl Drop for Browser {
    /// Chromium ends, with its children, when its pipe closes.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        while self.messages.recv_timeout(Duration::from_secs(10)).is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
