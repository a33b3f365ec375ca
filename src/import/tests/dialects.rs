//! One task, written in each editor's format.

use std::io::{Cursor, Write};

use super::{arrows, import, model, state};
use crate::model::{Model, Number, Stereotype};

const PAPYRUS: &str = r#"<xmi:XMI xmlns:xmi="x" xmlns:uml="u" xmlns:p="p"><uml:Model xmi:id="m">
<packagedElement xmi:type="uml:Class" xmi:id="c" name="Lamp"><ownedBehavior xmi:type="uml:StateMachine" xmi:id="sm"><region xmi:id="r">
<transition xmi:id="t0" source="i" target="a"/>
<transition xmi:id="t1" source="a" target="b" guard="g"><trigger event="e"/><effect xmi:type="uml:OpaqueBehavior"><body>n++</body></effect>
<ownedRule xmi:id="g"><specification xmi:type="uml:OpaqueExpression"><body>n &lt; 2</body></specification></ownedRule></transition>
<subvertex xmi:type="uml:Pseudostate" xmi:id="i"/><subvertex xmi:type="uml:State" xmi:id="a" name="Off"/>
<subvertex xmi:type="uml:State" xmi:id="b" name="On"><entry xmi:type="uml:Activity" name="slp_tsk()"/></subvertex>
</region></ownedBehavior></packagedElement>
<packagedElement xmi:type="uml:SignalEvent" xmi:id="e" signal="s"/><packagedElement xmi:type="uml:Signal" xmi:id="s" name="Go"/>
</uml:Model><p:task base_Class="c" priority="2"/><p:end base_State="b"/></xmi:XMI>"#;

const ENTERPRISE_ARCHITECT: &str = r#"<xmi:XMI><xmi:Documentation exporter="Enterprise Architect"/><uml:Model>
<packagedElement xmi:type="uml:Class" xmi:id="c" name="Lamp"><nestedClassifier xmi:type="uml:Trigger" xmi:id="e" name="Go"/>
<ownedBehavior xmi:type="uml:StateMachine" xmi:id="sm"><region xmi:id="r"><transition xmi:id="t0" source="i" target="a" kind="local"/>
<transition xmi:id="t1" source="a" target="b" kind="local"><trigger xmi:idref="e"/><effect body="n++"/><guard><specification body="n &lt; 2"/></guard></transition>
<subvertex xmi:type="uml:Pseudostate" xmi:id="i" kind="initial"/><subvertex xmi:type="uml:State" xmi:id="a" name="Off"/>
<subvertex xmi:type="uml:State" xmi:id="b" name="On"><entry><ownedOperation name="slp_tsk()"/></entry></subvertex>
</region></ownedBehavior></packagedElement></uml:Model><xmi:Extension><elements>
<element xmi:idref="c"><properties stereotype="task"/><tags><tag name="priority" value="2"/></tags></element>
<element xmi:idref="b"><properties stereotype="end"/></element></elements></xmi:Extension></xmi:XMI>"#;

const VISUAL_PARADIGM: &str = r#"<xmi:XMI><xmi:Documentation xmi:Exporter="Visual Paradigm"/><uml:Model>
<ownedMember xmi:type="uml:Stereotype" xmi:id="st" name="task"/>
<ownedMember xmi:type="uml:Class" xmi:id="c" name="Lamp"><xmi:Extension><appliedStereotype xmi:value="st"/></xmi:Extension>
<ownedAttribute name="priority"><defaultValue value="2"/></ownedAttribute>
<ownedMember xmi:type="uml:Pseudostate" xmi:id="i" kind="initial"/><ownedMember xmi:type="uml:State" xmi:id="a" name="Off"/>
<ownedMember xmi:type="uml:State" xmi:id="b" name="On"><entry body="slp_tsk()"/></ownedMember></ownedMember>
<ownedComment body="end"><annotatedElement xmi:idref="b"/></ownedComment>
<ownedMember xmi:type="uml:StateMachine"><region><transition source="i" target="a"/><transition source="a" target="b" name="Go [n &lt; 2] / n++"/>
</region></ownedMember></uml:Model></xmi:XMI>"#;

const ARGOUML: &str = r#"<XMI xmi.version="1.2"><XMI.content><UML:Model><UML:Namespace.ownedElement>
<UML:Stereotype xmi.id="st" name="task"/><UML:TagDefinition xmi.id="td" name="priority"/><UML:SignalEvent xmi.id="e" name="Go"/>
<UML:Class xmi.id="c" name="Lamp"><UML:ModelElement.stereotype><UML:Stereotype xmi.idref="st"/></UML:ModelElement.stereotype>
<UML:ModelElement.taggedValue><UML:TaggedValue><UML:TaggedValue.dataValue>2</UML:TaggedValue.dataValue>
<UML:TaggedValue.type><UML:TagDefinition xmi.idref="td"/></UML:TaggedValue.type></UML:TaggedValue></UML:ModelElement.taggedValue></UML:Class>
<UML:Comment body="«end»" annotatedElement="b"/>
<UML:StateMachine xmi.id="sm" context="c"><UML:StateMachine.top><UML:CompositeState><UML:CompositeState.subvertex>
<UML:Pseudostate xmi.id="i" kind="initial"/><UML:SimpleState xmi.id="a" name="Off"/><UML:SimpleState xmi.id="b" name="On"><UML:State.entry>
<UML:CallAction><UML:Action.script><UML:ActionExpression body="slp_tsk()"/></UML:Action.script></UML:CallAction></UML:State.entry></UML:SimpleState>
</UML:CompositeState.subvertex></UML:CompositeState></UML:StateMachine.top><UML:StateMachine.transitions><UML:Transition source="i" target="a"/>
<UML:Transition source="a" target="b" trigger="e"><UML:Transition.guard><UML:Guard><UML:BooleanExpression body="n &lt; 2"/></UML:Guard></UML:Transition.guard>
<UML:Transition.effect><UML:Action name="n++"/></UML:Transition.effect></UML:Transition>
</UML:StateMachine.transitions></UML:StateMachine></UML:Namespace.ownedElement></UML:Model></XMI.content></XMI>"#;

const UMBRELLO: &str = r#"<XMI xmi.version="1.2"><XMI.content><diagram type="5" name="Lamp">
<statewidget xmi.id="i" statetype="0"/><statewidget xmi.id="a" statetype="1" statename="Off"/>
<statewidget xmi.id="b" statetype="1" statename="On"><Activity name="entry/slp_tsk()"/><Activity name="end"/></statewidget>
<notewidget text="«task» priority = 2"/><assocwidget type="514" widgetaid="i" widgetbid="a"/>
<assocwidget type="514" widgetaid="a" widgetbid="b"><floatingtext role="703" text="Go [n &lt; 2] / n++"/></assocwidget></diagram></XMI.content></XMI>"#;

const STARUML: &str = r#"{"_type": "Project", "ownedElements": [{"_type": "UMLClass", "name": "Lamp", "stereotype": "task",
"tags": [{"_type": "Tag", "name": "priority", "kind": "number", "number": 2}],
"ownedElements": [{"_type": "UMLStateMachine", "regions": [{"_type": "UMLRegion", "vertices": [
{"_type": "UMLPseudostate", "_id": "i"}, {"_type": "UMLState", "_id": "a", "name": "Off"},
{"_type": "UMLState", "_id": "b", "name": "On", "stereotype": "end", "entryActivities": [{"name": "slp_tsk()"}]}],
"transitions": [{"_type": "UMLTransition", "source": {"$ref": "i"}, "target": {"$ref": "a"}},
{"_type": "UMLTransition", "source": {"$ref": "a"}, "target": {"$ref": "b"}, "guard": "n < 2", "triggers": [{"name": "Go"}], "effects": [{"name": "n++"}]}]}]}]}]}"#;

const GAPHOR: &str = r#"<gaphor><model><UML:StateMachine id="sm"><name><val>Lamp</val></name></UML:StateMachine>
<UML:Region id="r"><stateMachine><ref refid="sm"/></stateMachine><subvertex><reflist><ref refid="i"/><ref refid="a"/><ref refid="b"/></reflist></subvertex></UML:Region>
<UML:Pseudostate id="i"/><UML:State id="a"><name><val>Off</val></name></UML:State>
<UML:State id="b"><name><val>On</val></name><entry><ref refid="x"/></entry></UML:State><UML:Behavior id="x"><name><val>slp_tsk()</val></name></UML:Behavior>
<UML:Transition id="t0"><source><ref refid="i"/></source><target><ref refid="a"/></target></UML:Transition>
<UML:Transition id="t1"><source><ref refid="a"/></source><target><ref refid="b"/></target><name><val>Go [n &lt; 2] / n++</val></name></UML:Transition>
<UML:Comment id="n"><body><val>«task» priority = 2
end</val></body><annotatedElement><reflist><ref refid="b"/></reflist></annotatedElement></UML:Comment></model></gaphor>"#;

const RHAPSODY: &str = r#"I-Logix-RPY-Archive version 8
{ IClass - _name = "Lamp"; - _id = GUID c; - _description = { IDescription - _text = "<<task>> priority = 2"; }
- StateCharts = { IRPYRawContainer - value = { IStateChart - _id = GUID sm; - States = { IRPYRawContainer - value =
{ IState - _id = GUID r; - _parent = ; } { IState - _id = GUID a; - _name = "Off"; - _parent = GUID r; }
{ IState - _id = GUID b; - _name = "On"; - _parent = GUID r; - _entryAction = { IAction - _body = "slp_tsk()"; }
- Stereotypes = { IRPYRawContainer - value = { IHandle - _name = "end"; } } } }
- Transitions = { IRPYRawContainer - value = { IDefaultDrvdTrans - _itsTarget = GUID a; - _ofState = GUID r; }
{ ITransition - _itsSource = GUID a; - _itsTarget = GUID b; - _itsLabel = { ILabel - _itsTrigger = { IInterfaceItemTrigger - _body = "Go"; }
- _itsGuard = { IGuard - _body = "n < 2"; } - _itsAction = { IAction - _body = "n++"; } } } } } } }"#;

const PLANTUML: &str = "@startuml\nstate Lamp <<task>> {\n[*] --> Off\nOff -> On : Go [n < 2] / n++\nOn : entry / slp_tsk()\nOn : end\n}\nLamp : priority = 2\n@enduml\n";

const MERMAID: &str = "# Design\n```mermaid\nclassDiagram\nclass Lamp {\n<<task>>\npriority = 2\n}\n```\n```mermaid\n---\ntitle: Lamp\n---\n\
stateDiagram-v2\n[*] --> Off\nOff --> On:::end : Go [n < 2] / n++ %% why\nOn : entry / slp_tsk()\n```\n";

pub const ALL: [&str; 10] =
    [PAPYRUS, ENTERPRISE_ARCHITECT, VISUAL_PARADIGM, ARGOUML, UMBRELLO, STARUML, GAPHOR, RHAPSODY, PLANTUML, MERMAID];

fn assert_is_lamp(model: &Model) {
    let [lamp] = &model.classes[..] else { panic!("{model:#?}") };
    assert_eq!(
        (lamp.name.as_str(), lamp.stereotype, &lamp.priority),
        ("Lamp", Some(Stereotype::Task), &Some(Number::Integer(2)))
    );
    assert_eq!(arrows(lamp), ["Off>On Go[n < 2]/n++", "initial>Off"]);
    assert_eq!((state(lamp, "On").entry.as_deref(), state(lamp, "On").end), (Some("slp_tsk()"), true));
}

#[test]
fn every_editor_gives_the_same_task() {
    for text in ALL {
        println!("{text}");
        assert_eq!(super::complaints(text), [""; 0]);
        let drawn = model("lamp", text);
        assert_is_lamp(&drawn);
        assert_eq!(model("lamp.json", &serde_json::to_string(&drawn).unwrap()), drawn);
        assert_is_lamp(&model("lamp", &text.replace('\n', "\r\n")));
    }
}

pub fn archive(member: &str, content: &str) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file(member, zip::write::SimpleFileOptions::default()).unwrap();
    writer.write_all(content.as_bytes()).unwrap();
    writer.finish().unwrap().into_inner()
}

#[test]
fn archives_are_opened() {
    assert_is_lamp(&import(&[("a.zargo", &archive("a.xmi", ARGOUML))]).model.unwrap());
    assert_is_lamp(&import(&[("a.mdzip", &archive("a.mdxml", PAPYRUS))]).model.unwrap());
    assert_eq!(import(&[("a.zip", &archive("a.txt", "words"))]).diagnostics[0].code, "import::format");
}

#[test]
fn a_declared_encoding_is_followed() {
    for (encoding, name) in
        [(encoding_rs::SHIFT_JIS, "消灯"), (encoding_rs::WINDOWS_1252, "Éteint"), (encoding_rs::UTF_16LE, "消灯")]
    {
        let text = format!("<?xml version='1.0' encoding='{}'?>{}", encoding.name(), PAPYRUS.replace("Off", name));
        let bytes = match encoding.name() {
            "UTF-16LE" => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => encoding.encode(&text).0.into_owned(),
        };
        assert_eq!(state(&import(&[("m.uml", &bytes)]).model.unwrap().classes[0], name).name, name);
    }
    assert_eq!(import(&[("m.puml", b"@startuml\n[*] --> \x8f\xc1\n@enduml")]).diagnostics[0].code, "import::encoding");
}
