<!-- Sprite sheets: coins from a plain grid, and a frog whose clips and timing come from Aseprite's JSON. -->
<game title="Sheets" size="960 600">
  <control name="hop" keys="space mouse_left"/>
  <material name="bank" fill="#3a3050"><strip shape="grass" fill="#2c6a48" height="16" depth="22"/></material>

  <template name="coin" scale="5">
    <sprite image="parts/coin.png" grid="16 16" smooth="false"/>
    <animation clip="spin" fps="10">
      <clip name="spin" frames="0-5"/>
      <clip name="taken" frames="6-9" loop="false"/>
    </animation>
    <collider circle="6" sensor="true"/>
    <on event="collide" with="frog"><set name="self.animation.clip" to="'taken'"/></on>
    <on event="clip_end" if="event.clip == 'taken'"><destroy/></on>
  </template>

  <scene name="main">
    <entity x="480" y="300"><shape box="960 600" gradient="linear-gradient(#1c2c58, #4f9aa8 80%)"/></entity>
    <entity x="480" y="540"><terrain box="1200 140" material="bank"/></entity>
    <repeat count="5" as="i"><entity extends="coin" x="{210 + i * 160}" y="270"><animation time="{i / 10}"/>
    </entity></repeat>

    <!-- The sheet's tags are `sit` and `hop`, and each state plays the clip of its name. -->
    <entity name="frog" x="130" y="420" scale="5" z="1">
      <sprite sheet="parts/frog.json" smooth="false"/><animation clip="sit"/><collider circle="6"/><wrap/>
      <state name="sit"><on event="press" control="hop"><become state="hop"/></on></state>
      <state name="hop">
        <on event="enter">
          <wait until="frame_of() == 4"/>
          <tween name="self.x" by="160" seconds="0.6"/>
          <tween name="self.y" by="-150" seconds="0.3" ease="out" pingpong="true"/>
        </on>
        <on event="clip_end"><become state="sit"/></on>
      </state>
    </entity>
    <entity layer="hud" x="480" y="36"><text value="Space to hop" size="20" fill="#c8e0f0"/></entity>
  </scene>

  <test name="a hop takes a coin, which goes when its clip ends">
    <press control="hop"/><wait seconds="0.4"/>
    <expect that="frog.animation.clip == 'hop' and all('coin')[0].animation.clip == 'taken'"/>
    <wait seconds="0.6"/>
    <expect that="frog.animation.clip == 'sit' and count('coin') == 4"/>
  </test>
</game>
