<!-- Moonstone: sneak past a museum's guards, who see only what is lit. -->
<game title="Moonstone" size="960 600" background="#090b18"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="../schemas/game.xsd">
  <include library="pause"/>
  <axis name="across" negative="left a" positive="right d" pad="leftx dpadx"/>
  <axis name="down" negative="up w" positive="down s" pad="lefty dpady"/>
  <control name="toss" keys="space" pad="a"/>
  <control name="again" label="Play again" keys="enter r" pad="back"/>
  <var name="bright" value="0.5"/><!-- Guards see only what has this much light on it. -->

  <sound name="step" wave="noise" pitch="300" seconds="0.05" volume="0.25" vary="2" range="520"/>
  <sound name="clink" pitch="E7 B6 E7" seconds="0.18" volume="0.3"/>
  <sound name="loot" wave="triangle" pitch="A5 C6 E6" seconds="0.25" volume="0.5"/>
  <sound name="hmm" wave="triangle" pitch="D4" slide="7" seconds="0.25" volume="0.5"/>
  <sound name="whistle" pitch="A6 C7 A6 C7 A6 C7" seconds="0.35" volume="0.3"/>
  <sound name="rumble" wave="noise" pitch="90" seconds="0.9" volume="0.6"/>
  <sound name="caught" wave="saw" pitch="E3 D#3 D3 C#3" slide="-1" seconds="1.2" volume="0.35"/>
  <sound name="escaped" wave="triangle" pitch="A4 C5 E5 A5 E5 A5 C#6 C#6" seconds="1.2"/>
  <sound name="tiptoe" wave="triangle" seconds="9" volume="0.25"
         pitch="A2 0 C3 0 D#3 E3 0 0 A2 0 C3 0 B2 G#2 0 0 F2 0 A2 0 C3 D3 0 0 E2 0 G#2 0 B2 E3 0 0"/>
  <sound name="siren" wave="triangle" pitch="A4 D#5 A4 D#5" slide="1" seconds="2" volume="0.14"/>

  <!-- The labels in heist/museum.svg name these layers, materials and templates. -->
  <layer name="floor"/><layer name="main"/><layer name="marks" lit="false"/>
  <material name="parquet" texture="heist/parquet.png"/>
  <material name="marble" texture="heist/marble.png"/>
  <material name="flags" texture="heist/flags.png"/>
  <material name="wall" height="80" fill="#6f6478" side_fill="white" side_texture="heist/pictures.png"/>
  <material name="tomb" height="80" fill="#6f6478" side_fill="white" side_texture="heist/glyphs.png"/>
  <material name="column" height="80" fill="#6f6478" side_fill="white" side_texture="heist/fluted.png"/>
  <material name="plinth" height="14" fill="#3f4660" side_fill="#b9b4b0" shadows="false"/>
  <particles name="glint" life="0.4 0.9" speed="10 90" damping="3" shape="glow" size="0 14 0" color="#fff3c4"/>
  <particles name="noise" life="0.6" speed="0" shape="ring" size="0 240" color="#ffffff80 #ffffff00"/>

  <template name="lamp"><light color="#ffc880" radius="160" intensity="1.2" depth="14"/></template>
  <template name="skylight" angle="12">
    <light image="heist/skylight.png" color="#8fb8ff" radius="105" intensity="0.9" shadows="false"/>
  </template>
  <template name="bench"><terrain material="plinth" fill="#d09a5c"/></template>
  <template name="fern" elevation="16"><drawing file="heist/fern.svg"/><collider circle="14"/></template>
  <template name="skeleton" elevation="34">
    <drawing file="heist/skeleton.svg"/><light color="#7fe0d8" radius="190" intensity="0.3" shadows="false"/>
  </template>
  <template name="mummy" elevation="18"><drawing file="heist/mummy.svg"/></template>
  <template name="door">
    <block height="76" fill="#d8ac58" side_fill="#8fa0b8"/><collider/><occluder/>
    <on event="open">
      <tween name="self.x" by="cos(self.angle) * 96" seconds="0.9" ease="in_out"/>
      <tween name="self.y" by="sin(self.angle) * 96" seconds="0.9" ease="in_out"/><play sound="rumble"/>
    </on>
  </template>

  <template name="prize" elevation="6">
    <collider circle="18" sensor="true"/><oscillate scale="0.1" seconds="1.4"/>
    <on event="collide" with="thief"><play sound="loot"/><burst particles="glint" layer="marks"/><destroy/></on>
  </template>
  <template name="gold" extends="prize">
    <shape path="M-9,-10H9Q9,1 2,3V7L7,10H-7L-2,7V3Q-9,1 -9,-10Z" fill="#ffc53d" stroke="#fff3c4" emissive="true"/>
  </template>
  <template name="key" extends="prize" angle="-30">
    <shape path="M-2,-2H16V7H12V2H9V6H6V2H-2A8,8 0 1 1 -2,-2Z" fill="#7dffb0" stroke="white" emissive="true"/>
  </template>
  <!-- A tossed coin draws the guards who hear it land. -->
  <template name="coin" elevation="4">
    <shape circle="3.5" fill="#e8ecf4" emissive="true"/><collider/><mover response="bounce"/><lifetime seconds="0.55"/>
    <on event="destroy"><play sound="clink"/><burst particles="noise" count="1" layer="marks"/><emit event="noise"/></on>
  </template>

  <template name="walker" elevation="4">
    <animation clip="walk" fps="7"/><face speed="900"/>
    <on event="tick"><set name="self.animation.speed" to="hypot(self.vx, self.vy) / 100"/></on>
  </template>
  <template name="thief" extends="walker">
    <var name="lit" value="false"/>
    <drawing file="heist/thief.svg" emissive="true"/>
    <collider circle="11"/><topdown across="across" down="down" speed="150"/>
    <on event="timer" every="0.1">
      <set name="self.lit" to="light_at(self.x, self.y) ge game.bright"/>
      <set name="self.drawing.tint" to="'white' if self.lit else '#aab4ec'"/>
    </on>
    <on event="press" control="toss" if="scene.coins and not scene.over">
      <add name="scene.coins" by="-1"/>
      <spawn extends="coin" x="{self.x + cos(self.angle) * 16}" y="{self.y + sin(self.angle) * 16}"
             vx="{cos(self.angle) * 440}" vy="{sin(self.angle) * 440}"/>
    </on>
  </template>

  <template name="guard" extends="walker">
    <drawing file="heist/guard.svg" emissive="true" tint="#d0d0e0"/>
    <navigator radius="16" pause="1.2"/><face speed="220"/>
    <!-- The eye reaches further and wider than the torch, so a lamp gives the thief away too. -->
    <vision target="thief" range="320" cone="100" light="{game.bright}" near="34"/>
    <light color="#ffe6b0" cone="56" radius="300" intensity="2.3" depth="14"/>
    <entity name="bubble" layer="marks">
      <entity name="mark" y="-38"><text size="32" weight="black" fill="#ffd166"/></entity>
      <on event="tick"><set name="self.angle" to="-parent.angle"/></on>
    </entity>
    <on event="enter">
      <set name="mark.text.value" to="'' if self.state == 'patrolling' else '!' if self.state == 'chasing' else '?'"/>
      <set name="self.light.color" to="'#ff7060' if self.state == 'chasing' else '#ffe6b0'"/>
      <set name="self.face.target" to="thief if self.state == 'noticing' else none"/>
    </on>
    <on event="timer" every="0.45" if="self.vx or self.vy"><play sound="step"/></on>
    <on event="noise" if="not can_see(self, thief) and distance(self, other) lt (900 if other == alarm else 260)">
      <navigate x="{other.x}" y="{other.y}"/><become state="searching"/>
    </on>

    <state name="patrolling">
      <on event="enter"><navigate speed="{62 if moonstone else 90}"/></on>
      <on event="seen"><become state="noticing"/></on>
    </state>
    <!-- A moment in which to duck out of sight. -->
    <state name="noticing">
      <on event="enter"><navigate x="{thief.x}" y="{thief.y}" speed="0"/><play sound="hmm"/></on>
      <on event="timer" after="0.6"><become state="{'chasing' if can_see(self, thief) else 'searching'}"/></on>
    </state>
    <state name="chasing">
      <on event="enter">
        <navigate chase="thief" speed="165"/><play sound="whistle"/><add name="scene.chases" by="1" if="not scene.over"/>
      </on>
      <on event="tick" if="distance(self, thief) lt 26"><navigate speed="0"/><emit event="over"/></on>
      <on event="lost"><navigate x="{event.x}" y="{event.y}"/><become state="searching"/></on>
    </state>
    <!-- The guard goes to where the thief was last seen, sweeps the torch about, and gives up. -->
    <state name="searching">
      <on event="enter"><set name="self.navigator.speed" to="100"/></on>
      <on event="seen"><become state="noticing"/></on>
      <on event="timer" after="14"><become state="patrolling"/></on>
      <on event="arrived">
        <tween name="self.angle" by="70" seconds="0.9" ease="in_out" wait="true"/>
        <tween name="self.angle" by="-140" seconds="1.6" ease="in_out" wait="true"/>
        <become state="patrolling"/>
      </on>
    </state>
  </template>

  <template name="label" layer="hud"><text size="17" weight="bold" fill="#f4ecd8"/></template>
  <template name="pill" extends="label"><shape corner="18" fill="#0c0e20c0"/></template>
  <template name="card" layer="hud" x="480" y="170">
    <shape box="600 210" corner="14" fill="#0c0e20e8" stroke="#d8ac58" stroke_width="2"/>
    <entity name="head" y="-54"><text size="50" weight="black" tracking="0.12" fill="#9fe8ff"/></entity>
    <entity name="body" y="18"><text size="18" line_height="1.55" fill="#f4ecd8"/></entity>
    <entity name="keys" y="76"><text size="17" weight="medium" fill="#ffd166"/></entity>
  </template>

  <scene name="museum" view="topdown" eye_height="430" ambient="#505888">
    <var name="task" value="Find the vault key in the picture gallery"/>
    <var name="coins" value="3"/><var name="chases" value="0"/>
    <var name="over" value="false"/><var name="won" value="false"/>
    <level file="heist/museum.svg"/>
    <entity name="thief" extends="thief" x="110" y="805"/>
    <entity name="view"><camera follow="thief" zoom="1.1" smoothing="0.2" bounds="-130 -90 1630 1050"/></entity>
    <entity name="gallery" extends="guard" x="80" y="130"><navigator patrol="370,130 370,530 80,530 80,130"/></entity>
    <entity name="west" extends="guard" x="650" y="740"><navigator patrol="650,220 890,220 890,740 650,740"/></entity>
    <entity name="east" extends="guard" x="1000" y="110">
      <navigator patrol="1000,860 560,860 1000,860 1000,110"/>
    </entity>
    <entity name="egypt" extends="guard" x="1200" y="620"><navigator patrol="1380,620 1380,820 1200,820 1200,620"/></entity>

    <entity name="vault" extends="door" x="1290" y="440">
      <block box="100 16"/>
      <on event="start"><wait until="not key and distance(self, thief) lt 90"/><emit event="open" target="self"/></on>
    </entity>
    <entity name="shutter" extends="door" x="1080" y="170" angle="90"><block box="100 16"/></entity>
    <entity name="moonstone" extends="prize" x="1290" y="210" elevation="30">
      <drawing file="heist/diamond.svg" emissive="true"/><collider circle="42"/>
      <light color="#9fd4ff" radius="270" intensity="1.5"/>
      <entity layer="marks"><emitter particles="glint" rate="8" circle="20"/></entity>
    </entity>
    <entity name="alarm" x="1290" y="300" spin="240" visible="false">
      <light color="#ff2838" cone="100" radius="420" intensity="3"/>
      <on event="ring"><emit event="noise"/></on>
    </entity>
    <entity name="window" x="14" y="805">
      <collider box="50 90" sensor="true"/>
      <entity x="-50" angle="-90"><text value="EXIT" size="22" weight="black" fill="#7dffb0" emissive="true"/></entity>
      <on event="collide" with="thief" if="not moonstone"><emit event="over"/></on>
    </entity>

    <entity extends="pill" x="200" y="34"><shape box="370 36"/><text value="{scene.task}"/></entity>
    <entity extends="pill" x="835" y="34">
      <shape box="220 36"/><text value="Gold {8 - count('gold')} / 8  ·  Coins {scene.coins}" fill="#ffd166"/>
    </entity>
    <entity extends="pill" x="480" y="566">
      <shape box="150 36"/><text value="{'In the light' if thief.lit else 'In shadow'}"/>
      <on event="tick"><set name="self.text.fill" to="'#ffd166' if thief.lit else '#9fb0ff'"/></on>
    </entity>
    <entity name="title" extends="card">
      <entity name="head"><text value="MOONSTONE"/></entity>
      <entity name="body">
        <text value="Steal it, and leave by this window.&#10;Keep to the shadows: guards see only what is lit."/>
      </entity>
      <entity name="keys"><text value="Arrows or stick to sneak  ·  Space or pad A tosses a coin"/></entity>
      <on event="tick" if="axis('across') or axis('down')"><destroy/></on>
    </entity>

    <on event="start">
      <music sound="tiptoe"/>
      <wait until="not key"/><set name="scene.task" to="'Open the vault, past the tombs to the east'"/>
      <wait until="not moonstone"/><set name="scene.task" to="'Get back to the window!'"/>
      <music sound="siren" fade="0.2"/><set name="alarm.visible" to="true"/><set name="view.camera.shake" to="8"/>
      <tween name="scene.ambient" to="'#663a5c'" seconds="1" pingpong="true" loop="true"/>
      <emit event="open" target="shutter"/><emit event="ring" target="alarm"/>
    </on>
    <on event="over" if="not scene.over">
      <set name="scene.over" to="true"/><set name="scene.won" to="other == window"/>
      <set name="thief.topdown.speed" to="0"/><set name="thief.visible" to="not scene.won"/>
      <music/><play sound="{'escaped' if scene.won else 'caught'}"/>
      <spawn extends="card">
        <entity name="head"><text value="{'CLEAN AWAY' if scene.won else 'CAUGHT'}"/></entity>
        <entity name="body">
          <text value="Gold {8 - count('gold')} / 8  ·  Chases {scene.chases}  ·  Coins left {scene.coins}"/>
        </entity>
        <entity name="keys"><text value="Enter or Start to play again"/></entity>
      </spawn>
    </on>
    <on event="press" control="again" if="scene.over"><goto scene="museum"/></on>
  </scene>

  <test name="the moonstone can be stolen without a chase">
    <!-- Each leg is a place to walk to, and perhaps seconds to wait there. -->
    <each as="leg" of="{[[115, 570], [80, 90], [400, 110], [430, 195], [535, 200], [540, 720], [1020, 720], [1060, 790],
                         [1150, 780, 3.5], [1200, 520], [1290, 480], [1290, 250], [1080, 170], [900, 70], [560, 100],
                         [470, 195], [400, 230], [370, 540], [125, 580], [115, 680], [36, 800]]}">
      <repeat count="100">
        <let name="dx" to="leg[0] - thief.x"/><let name="dy" to="leg[1] - thief.y"/>
        <if that="hypot(dx, dy) gt 14 and not scene.over">
          <steer axis="across" to="dx / hypot(dx, dy)"/><steer axis="down" to="dy / hypot(dx, dy)"/><wait seconds="0.1"/>
        </if>
      </repeat>
      <if that="len(leg) == 3"><steer axis="across" to="0"/><steer axis="down" to="0"/><wait seconds="{leg[2]}"/></if>
    </each>
    <expect that="scene.won and scene.chases == 0"/>
  </test>
  <test name="walking into a torch beam loses, and the game starts again">
    <steer axis="across" to="1"/><wait until="thief.x gt 640" seconds="5"/><steer axis="across" to="0"/>
    <steer axis="down" to="-1"/><wait until="scene.over" seconds="6"/>
    <expect that="scene.over and not scene.won and scene.chases == 1"/>
    <press control="again"/><wait seconds="0.1"/><expect that="not scene.over and thief.x == 110"/>
  </test>
  <test name="shadow hides the thief from a guard who looks that way, and a lamp does not">
    <set name="thief.x" to="650"/><set name="thief.y" to="450"/><set name="west.navigator.patrol" to="none"/>
    <set name="west.angle" to="-90"/><wait seconds="0.5"/>
    <expect that="not thief.lit and west.state == 'patrolling' and distance(west, thief) lt west.vision.range"/>
    <spawn extends="lamp" x="650" y="450"/><wait seconds="0.3"/>
    <expect that="thief.lit and west.state == 'noticing'"/>
  </test>
  <test name="a guard searches where the thief was last seen, and gives up">
    <set name="thief.x" to="240"/><set name="thief.y" to="130"/><wait until="gallery.state == 'chasing'" seconds="2"/>
    <set name="thief.visible" to="false"/><wait seconds="0.2"/><set name="thief.y" to="800"/><wait seconds="2"/>
    <expect that="gallery.state == 'searching' and hypot(gallery.x - 240, gallery.y - 130) lt 10"/>
    <wait until="gallery.state == 'patrolling'" seconds="4"/><expect that="gallery.state == 'patrolling'"/>
  </test>
  <test name="a coin draws a guard, and the vault stays shut without the key">
    <set name="thief.x" to="1290"/><set name="thief.y" to="480"/><set name="thief.angle" to="90"/>
    <press control="toss"/><wait seconds="1"/>
    <expect that="scene.coins == 2 and egypt.state != 'patrolling' and solid(1290, 440)"/>
  </test>
</game>
